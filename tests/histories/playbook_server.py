"""Imports Ansible once, and runs ansible-playbook in a fork for each line of JSON that it reads.

It imports nothing of ours, so the Python of any ansible-core can run it.
It answers each line with the playbook's exit status.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import shutil
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, NoReturn

# Ansible imports these only once a play runs, and most of them again for each task.
_LATE = ("ansible.plugins.action", "ansible.plugins.callback", "ansible.plugins.connection", "ansible.plugins.strategy")


def main() -> None:
    from ansible import constants
    from ansible.cli import playbook

    for name in _LATE:
        importlib.import_module(name)
    gc.freeze()
    for line in sys.stdin:
        # Each run finds Ansible's temporary folder empty.
        for path in Path(constants.DEFAULT_LOCAL_TMP).iterdir():
            if path.is_file():
                path.unlink()
            else:
                shutil.rmtree(path)
        child = os.fork()
        if not child:
            _become(playbook, json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _become(playbook: Any, request: dict[str, Any]) -> NoReturn:
    status = 250
    try:
        output = os.open(request["output"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
        for descriptor, source in enumerate((os.open(os.devnull, os.O_RDONLY), output, output)):
            os.dup2(source, descriptor)
        os.chdir(request["folder"])
        os.environ.update(request["environment"])
        tempfile.tempdir = None
        sys.argv = ["ansible-playbook", *request["arguments"]]
        playbook.main(sys.argv)
    except SystemExit as ended:
        status = int(ended.code or 0)
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    main()
