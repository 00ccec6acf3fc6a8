"""Finds the values that a chart puts in a Secret. They are secret, however harmless their keys look."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.threads import in_parallel
from .._helm.client import Helm
from .._helm.render import render, show_crd_hooks
from .._model.chart import LARGE_UMBRELLA
from .._model.manifest import Object, name_of, objects_of
from .._model.merge import scalars, with_scalars
from .._model.release import ReleaseInputs
from .._secrets.secrecy import MASK, SHORTEST, secret_data
from .._secrets.secrets import Secrets
from .._secrets.stored import NO_WORD, hidden_everywhere, printed_texts, reaching_a_secret
from .._templates.texts import texts_for

_SHORT_NUMBER = re.compile(rf"[\d.-]{{1,{SHORTEST - 1}}}")  # in quotes or not, it would match every other 0 or 80


class Held(NamedTuple):
    values: frozenset[str] = frozenset()  # the user's values that stand in a Secret
    inside: Secrets = Secrets()  # these are no common words, so they are secret inside other values too

    def masked(self, value: Any) -> Any:
        def shown(_path: Any, leaf: Any) -> Any:
            is_held = printed_texts(leaf) & self.values or self.inside.finds(str(leaf))
            return MASK if is_held and leaf is not None and not isinstance(leaf, bool) else leaf

        return with_scalars(value, shown) if self.values or self.inside.texts else value


def held_in(objects: list[Object], values: Any, unknown: Sequence[str] = ()) -> Held:
    """`unknown` are texts that may stand in further Secrets."""
    data = list(secret_data(objects))
    reaching = [x for x in reaching_a_secret(values, objects).values() if not _SHORT_NUMBER.fullmatch(str(x).strip())]
    long = Secrets(text for each in reaching for text in printed_texts(each) if len(text) >= NO_WORD)
    # A word such as "production" may be a part of a password by chance. A mask on that word would give the part away.
    rest = {"kind": "Secret", "stringData": [long.replaced(each, "\n") for each in data]}
    short = (text for each in reaching_a_secret(reaching, [rest]).values() for text in printed_texts(each))
    texts = {*unknown, *long.texts, *short}
    return Held(frozenset(texts), Secrets(hidden_everywhere({*texts, *data}, map(name_of, objects))))


def held_by(releases: Sequence[ReleaseInputs], helm: Helm) -> Held:
    """Only a render tells which values reach a Secret. If a chart does not render, any long value of its own may.

    Hundreds of charts are not rendered either, whether they are one release or many. That would take minutes.
    """
    is_large = sum(each.chart.count for each in releases) >= LARGE_UMBRELLA
    objects: list[Object] = []
    unknown: list[str] = []
    values = [[each.visible(reading) for reading in each.values.readings] for each in releases]
    for own, rendered in zip(values, in_parallel(lambda each: _objects(each, is_large, helm), releases)):
        if rendered is None:
            unknown += (text for _, leaf in scalars(own) if len(text := str(leaf).strip()) >= NO_WORD)
        else:
            objects += rendered
    return held_in(objects, values, unknown)


def _objects(inputs: ReleaseInputs, is_large: bool, helm: Helm) -> list[Object] | None:
    """Neither a value that a schema refuses nor the version of Kubernetes that Helm makes up stops this render."""
    if not any(b"Secret" in text for text in texts_for(inputs, b"Secret")):
        return []
    if is_large:
        return None
    chart = show_crd_hooks(inputs.chart).edit_templates(lambda _path, _text: b"{}", "values.schema.json")
    if chart.metadata.get("kubeVersion"):
        chart = chart.with_metadata(kubeVersion="")
    try:
        return objects_of(render(chart, inputs.values, helm))
    except Failure:
        return None
