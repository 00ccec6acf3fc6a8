"""PyYAML, imported so that a target without it gets advice instead of a traceback."""

from __future__ import annotations

import sys
from types import ModuleType

from ..errors import Failure


def pyyaml() -> ModuleType:
    """Only libyaml accepts the same syntax as Helm's parser, which is a port of it."""
    try:
        import yaml.cyaml
    except ImportError:
        raise Failure(
            f"PyYAML with libyaml is missing from {sys.executable}. Install the python3-yaml package or run "
            f'"{sys.executable} -m pip install PyYAML", or set ansible_python_interpreter to a Python that has it.'
        ) from None
    return yaml
