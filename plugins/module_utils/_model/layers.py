"""The user's values: files and inline values in order, then the --set options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from .._base.errors import Failure
from .._base.yaml.reader import Located, Stream, read_stream
from .._base.yaml.writer import write_document
from .merge import merge, scalars
from .secrecy import Redactor, secrets_in
from .settings import Int64, Setting, assign, in_helms_order

_HELM_4_BUFFER = 4096
_EXACT_INTEGERS = 2**53  # Helm holds the numbers of a file as float64


@dataclass(frozen=True, eq=False)
class Layer:
    name: str  # as users know it; for a file, its path
    text: bytes
    path: str | None = None  # if it is a file
    source: Stream | None = None  # what stands for `stream`, if users never see `text` and its lines

    @classmethod
    def inline(cls, name: str, values: Mapping[str, Any]) -> Layer:
        text = write_document(values).encode()
        return cls(name, text, source=read_stream(text, name))

    def section(self, release: str) -> Layer:
        """Returns what a subchart named like the release would get from this file. Its keys keep their lines."""
        documents = []
        for document in self.documents(4):
            if not isinstance(document.get(release) or {}, dict):
                raise Failure(f'{self.name}: "{release}" is not a dictionary. Put that release\'s values under it.')
            documents += [document.get(release) or {}, {"global": document["global"]} if "global" in document else {}]
        merged: dict[str, Any] = reduce(_laid_with_lines, documents, {})
        return Layer(self.name, write_document(merged).encode(), source=Stream([merged], [1], []))

    @cached_property
    def stream(self) -> Stream:
        """The maps of a file are `Located`."""
        stream = self.source or read_stream(self.text, self.name, located=True)
        for document, line in zip(stream.documents, stream.starts):
            if not isinstance(document, (dict, type(None))):
                found = "a list" if isinstance(document, list) else "a single value"
                raise Failure(f'{self.name}, line {line}: the top level is {found}. Write "key: value" lines.')
        return stream

    def documents(self, helm_major: int) -> list[dict[str, Any]]:
        """Helm 3 reads only the first document of a file; Helm 4 merges all."""
        documents = self.stream.documents
        return [document for document in (documents[:1] if helm_major == 3 else documents) if document]

    @property
    def loses_last_line(self) -> bool:
        """Under Helm 4, if the line has no newline and exactly fills Helm's buffer."""
        length = len(self.text) - self.text.rfind(b"\n") - 1
        return length > 0 and length % _HELM_4_BUFFER == 0

    @property
    def vault_lines(self) -> list[int]:
        """Helm would deploy the ciphertext of these."""
        return [line for tag, line in self.stream.tags if tag in ("!vault", "!vault-encrypted")]


def _laid_with_lines(lower: Any, upper: Any) -> Any:
    if not isinstance(lower, dict) or not isinstance(upper, dict):
        return upper
    laid = Located({**lower, **{key: _laid_with_lines(lower.get(key), item) for key, item in upper.items()}})
    laid.marks = {**getattr(lower, "marks", {}), **getattr(upper, "marks", {})}
    return laid


@dataclass(frozen=True, eq=False)
class Values:
    layers: tuple[Layer, ...] = ()
    settings: tuple[Setting, ...] = ()

    def merged(self, helm_major: int) -> dict[str, Any]:
        """Returns what Helm lays over the chart's defaults, and stores with the release. Do not change it."""
        return self.readings[-1 if helm_major > 3 else 0]

    @cached_property
    def readings(self) -> list[dict[str, Any]]:
        """Returns the merged values, once for each Helm if the two differ. Asking Helm would cost a process."""
        several = any(len(layer.stream.documents) > 1 for layer in self.layers)
        readings = [self._merge(major) for major in ((3, 4) if several else (3,))]
        return readings[:1] if readings[0] == readings[-1] else readings

    def _merge(self, helm_major: int) -> dict[str, Any]:
        merged = merge(document for layer in self.layers for document in layer.documents(helm_major))
        for setting in in_helms_order(self.settings):
            for address, value in setting.assignments():
                merged = assign(merged, address, value)
        return merged

    @cached_property
    def redactor(self) -> Redactor:
        everything = [*self.readings, *(layer.stream.documents for layer in self.layers)]
        return Redactor(secrets_in(everything))


def rounded_integers(values: Any) -> list[str]:
    """Returns a warning for each integer that will not reach the chart as written."""
    return [
        f'Helm will round the integer at "{".".join(path)}", which is beyond 2^53. Quote it to keep its digits.'
        for path, value in scalars(values)
        if isinstance(value, int) and not isinstance(value, Int64) and abs(value) > _EXACT_INTEGERS
    ]
