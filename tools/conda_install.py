"""Installs conda-forge packages without conda: `conda_install.py PREFIX SPEC...`."""

from __future__ import annotations

import asyncio
import os
import sys

import rattler


async def install(prefix: str, specs: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # rattler's errors share no base class.
        sys.exit(str(error))
    # rattler's threads are still alive, and can crash an interpreter that shuts down in the usual way.
    os._exit(0)
