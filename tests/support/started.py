"""Processes that a test starts, each in its own group, and that end with the test."""

import os
import signal
import subprocess


class Started:
    def __init__(self, pairing, env, folder):
        self.pairing, self.env, self.folder = pairing, env, folder
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def spawn(self, command, env, **options):
        process = subprocess.Popen(
            list(map(str, command)),
            env={**self.env, **{name: str(value) for name, value in env.items()}},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
            **options,
        )
        self.started.append(process)
        return process
