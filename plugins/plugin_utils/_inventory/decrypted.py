"""Finds the variables that are secret as a whole, although their values do not show that they were encrypted."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from .variables import Variables

_SOPS_FILES = "*_vars/**/*.sops.*"
_TOP_KEY = re.compile(r"""^(?:\t"|["']?)(\w+)["']?:""", re.MULTILINE)  # in YAML, or in the JSON that SOPS writes


def decrypted_variables(variables: Variables) -> set[str]:
    names = (name for folder in variables.search_folders for name in _in_sops_files(folder))
    return {name for name in names if name in variables.raw} | variables.from_json_vaults


@cache
def _in_sops_files(folder: Path) -> frozenset[str]:
    """SOPS encrypts values but not keys, so its files tell which variables its vars plugin has decrypted."""
    files = (file for file in folder.glob(_SOPS_FILES) if file.is_file())
    return frozenset(name for file in files for name in _TOP_KEY.findall(file.read_text("utf-8-sig", "replace")))
