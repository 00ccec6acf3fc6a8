"""Reads the files that hold values: override files, and those that --set-file names."""

from __future__ import annotations

import os
import re
import stat
from dataclasses import replace

from .._base.errors import Failure
from .._base.user_files import read_file
from .._base.yaml.reader import MAX_BYTES
from .._helm.client import Helm
from .._helm.pull import download
from .._model.layers import Layer
from .._model.request import Sources
from .._model.settings import Setting
from .._model.urls import PLACEHOLDER, is_url, shown_url
from .sops import decrypted

_JINJA = re.compile(rb"\{[{%]")


def read_layer(path: str, option: str, sources: Sources, helm: Helm) -> Layer:
    """`option` names the entry in messages, such as override_files[1]."""
    sent, place = sources.sent_files.get(path), path if is_url(path) else helm.files.path(path)

    def read() -> Layer:
        if sent:
            layer = Layer(path, sent.content.encode(), path, secret=sent.secret)
        elif is_url(path):  # the scheme "secrets" is that of the plugin helm-secrets, which decrypts
            name, secret = shown_url(path), path.startswith("secrets")
            layer = Layer(name, _content(_downloaded(path, helm), option), name, secret=secret)
        else:
            layer = Layer(path, _content(place, option), path)
        if layer.text.startswith(b"$ANSIBLE_VAULT;"):
            raise Failure(
                f"{layer.name} is encrypted with Ansible Vault, which Helm cannot read. Move its values to a vault "
                'file of the inventory, under "override", or encrypt the file with SOPS.'
            )
        if path.endswith(".gotmpl") and b"{{" in layer.text:
            raise Failure(
                f"{layer.name} is a template of helmfile, which Helm would take for plain values. Translate it to "
                'Jinja and name it ".j2", or name it ".yaml" if its braces are meant for the chart.'
            )
        plain = layer if sent or not path.endswith(".j2") else _without_jinja(layer)
        plain = decrypted(plain, sources.sops_path, helm)
        return _without_jinja(plain) if plain is not layer and path.endswith(".j2") else plain

    layer = helm.once(("file", place, sent), read)
    layer.documents(3)  # parsed now, so that all broken files are reported together
    return layer


def _without_jinja(layer: Layer) -> Layer:
    if _JINJA.search(layer.text):
        raise Failure(
            f"{layer.name} is a template, which Helm would take for plain values. Name an unencrypted one in an "
            'entry of helm_override_files or override_list that ends in ".j2", or pass the lookup "template" to values.'
        )
    return layer


def _downloaded(url: str, helm: Helm) -> str:
    if url.startswith(PLACEHOLDER):
        raise Failure(
            f'"{shown_url(url)}" stands for a URL with a login or a token, which lasts for one run of a playbook. '
            "Run override_list in the same playbook, or give the URL itself."
        )
    return helm.once(("download", url), lambda: str(download(url, helm)))


def _content(path: str, option: str) -> bytes:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Failure(f'{option} "{path}" is not a file. The override_list module expands folders.')
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise Failure(f'{option} "{path}" does not exist on the target. Correct the path, or create it.') from None
    except OSError as error:
        raise Failure(f'{option} "{path}" cannot be read: {error.strerror}. Check its mode, or use become.') from None


def with_files(setting: Setting, helm: Helm) -> Setting:
    """Returns the setting with the content of each file that it names."""
    files = {}
    for path in setting.paths():
        try:
            files[path] = read_file(_downloaded(path, helm) if is_url(path) else helm.files.path(path), MAX_BYTES)
        except OSError as error:
            raise setting.refusal(f'cannot read "{path}": {error.strerror}. Give a file on the target') from None
    return replace(setting, files=files)
