"""Edits of a stored manifest that carry their own undoing, so that any later run can take back those of a killed one.

Helm deletes what the manifest that it starts from holds, so an object that is withheld from it stays. Helm also
rewrites the whole record, so the original text can survive only inside the manifest, as a comment.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable

from .manifest import Document, Object, join, parse

_START, _END = "---\n# chartlayers.helm edited this for one Helm command. It was: ", "\n# chartlayers.helm: end\n"
_EDIT = re.compile(rf'{re.escape(_START)}("[^\n]*")\n.*?{re.escape(_END)}', re.DOTALL)
_DOCUMENT_START = re.compile("^(?=---)", re.MULTILINE)


def edited(manifest: str, is_withheld: Callable[[Object], bool], lent: Iterable[Document] = ()) -> str:
    """Returns the manifest with the `lent` documents, and without the withheld objects."""
    pieces = [_edit("", [each]) for each in lent if each.objects]
    for piece in _DOCUMENT_START.split(manifest):
        documents = parse(piece)
        left = [each.holding(item for item in each.objects if not is_withheld(item)) for each in documents]
        pieces.append(piece if left == documents else _edit(piece, left))
    return "".join(pieces)


def unedited(manifest: str) -> str:
    return _EDIT.sub(lambda found: str(json.loads(found[1])), manifest)


def _edit(original: str, documents: list[Document]) -> str:
    return f"{_START}{json.dumps(original)}\n{join(documents)}{_END}"
