"""Reads the files that hold values: override files, and those that --set-file names."""

from __future__ import annotations

import os
import stat
from dataclasses import replace
from pathlib import Path

from .._base.errors import Failure
from .._base.yaml.reader import MAX_BYTES
from .._model.layers import Layer
from .._model.settings import Setting


def read_layer(path: str, option: str) -> Layer:
    """`option` names the entry in messages, such as override_files[1]."""
    if not os.path.isabs(path):
        raise Failure(f'{option} "{path}" is not an absolute path. Write its whole path on the target.')
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Failure(f'{option} "{path}" is not a file. The override_list module expands folders.')
        with open(path, "rb") as file:
            return Layer(path, file.read(MAX_BYTES + 1), path)
    except FileNotFoundError:
        raise Failure(f'{option} "{path}" does not exist on the target. Correct the path, or create it.') from None
    except OSError as error:
        raise Failure(f'{option} "{path}" cannot be read: {error.strerror}. Check its mode, or use become.') from None


def with_files(setting: Setting) -> Setting:
    """Returns the setting with the content of each file that it names."""
    files = {}

    def read(path: str) -> str:
        try:
            files[path] = Path(path).read_bytes()
        except OSError as error:
            raise setting.refusal(f'cannot read "{path}": {error.strerror}. Give a file on the target') from None
        return path

    setting.with_paths(read)
    return replace(setting, files=files)


def refuse_vault(layer: Layer) -> None:
    for line in layer.vault_lines:
        raise Failure(
            f"{layer.name}, line {line}: Helm would deploy this !vault value as ciphertext. "
            'Move it to the inventory, under "override", or pass it in "values".'
        )
