"""`./dev cluster`: a control plane in the foreground."""

import signal
from contextlib import suppress

from .control_plane import ControlPlane

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ControlPlane() as plane:
        print(f"export KUBECONFIG={plane.kubeconfig}", flush=True)
        signal.pause()
