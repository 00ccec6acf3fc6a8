"""Feeds random input to the readers. Each must answer or raise Failure, and none may hang."""

from __future__ import annotations

import argparse
import math
import signal
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

from .readers import READERS, accepts

_PATIENCE = 5  # seconds of CPU time for one input
_BATCH = 10  # seconds; each batch has a new process, because the readers cache all that they see


class _Hang(BaseException):
    """No reader catches this, as one might an Exception."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"default: {', '.join(READERS)}")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time, for each reader (default: 600)")
    parser.add_argument("--seed", type=int, default=0, help="of the first input; each later one has the next")
    options = parser.parse_args()
    for reader in set(options.readers) - READERS.keys():
        parser.error(f"there is no reader {reader}. Choose from {', '.join(READERS)}")
    return int(sum(_fuzz(reader, options.seed, options.seconds) for reader in options.readers or READERS) > 0)


def _fuzz(reader: str, first: int, seconds: float) -> int:
    """Print the first fault of each kind and a summary. Return the number of kinds."""
    seed, accepted = first, 0
    faults: dict[str, str] = {}
    for start in range(0, max(1, math.ceil(seconds)), _BATCH):
        with ProcessPoolExecutor(1) as pool:
            seed, count, found = pool.submit(_batch, reader, seed, min(_BATCH, seconds - start)).result()
        accepted, faults = accepted + count, {**found, **faults}
    print(*faults.values(), sep="", end="")
    print(f"{reader}: {seed - first:,} inputs, {accepted:,} accepted, {len(faults)} kinds of fault", flush=True)
    return len(faults)


def _batch(reader: str, seed: int, seconds: float) -> tuple[int, int, dict[str, str]]:
    """Return the next seed, the number of accepted inputs, and a report for each place that failed."""
    signal.signal(signal.SIGVTALRM, _interrupt)
    accepted, end = 0, time.process_time() + seconds
    faults: dict[str, str] = {}
    while True:
        signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
        try:
            accepted += accepts(reader, seed)
        except (Exception, _Hang) as error:
            frames = traceback.format_tb(error.__traceback__, -4)
            replay = f"./dev fuzz --seconds 0 --seed {seed} {reader}"
            faults.setdefault(frames[-1], f"{replay}\n{''.join(frames)}{error!r:.200}\n\n")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        seed += 1
        if time.process_time() >= end:
            return seed, accepted, faults


def _interrupt(*_: object) -> None:
    raise _Hang(f"no answer in {_PATIENCE} seconds")


if __name__ == "__main__":
    sys.exit(main())
