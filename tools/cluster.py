"""`./dev cluster`: a control plane in the foreground, with or without a node."""

import argparse
import shlex
import signal
from contextlib import ExitStack, suppress

from . import provision
from .control_plane import ControlPlane
from .layout import KUBERNETES
from .node import Node

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev cluster", description="Runs a control plane until it is interrupted.")
    parser.add_argument("--node", action="store_true", help="also run an emulated node, and a registry with busybox")
    with_node = parser.parse_args().node
    programs = f"{provision.helm('4.2.0').parent}:{KUBERNETES}"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ControlPlane(for_node=with_node) as plane, ExitStack() as running:
        if with_node:
            print(f"export IMAGE={running.enter_context(Node(plane)).image}")
        print(f'export PATH={shlex.quote(programs)}:"$PATH"')
        print(f"export KUBECONFIG={plane.kubeconfig}", flush=True)
        signal.pause()
