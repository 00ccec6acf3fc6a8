"""Prepares a second render that is sure to differ from the first wherever a chart uses chance or the time."""

from __future__ import annotations

import re
from dataclasses import replace

from .._base.text import with_texts
from .._model.chart import Chart
from .._model.layers import Layer, Values
from .._model.release import ReleaseInputs
from .._templates.texts import texts_for

_FUNCTIONS = (b"rand", b"uuidv4", b"now", b"ago", b"gen", b"htpasswd", b"bcrypt", b"encryptAES", b"shuffle")
_BY_CHANCE = re.compile(
    rb"\b(rand[A-Z]|gen(CA|SelfSigned|Signed|PrivateKey)|(uuidv4|now|ago|htpasswd|bcrypt|encryptAES|shuffle)\b)"
)
_ACTION = re.compile(rb"\{\{.*?\}\}", re.DOTALL)
_WORD = re.compile(rb'"(?:\\.|[^"\\])*"|`[^`]*`|[\w.$]*\w')
# Two renders may fall into the same second. This time differs in its year, month, day, hour, minute and second.
LATER = "(now | dateModify `9601h1m1s`)"


def may_use_chance(inputs: ReleaseInputs) -> bool:
    """The search only decides whether a second render is worth its time."""
    texts = texts_for(inputs, *_FUNCTIONS)
    return any(_BY_CHANCE.search(action) for text in texts for action in _ACTION.findall(text))


def chart_with_other_luck(chart: Chart) -> Chart:
    return chart.edit_templates(lambda path, text: _rewritten(text, path.startswith("templates/")), "")


def values_with_other_luck(values: Values, helm_major: int) -> Values:
    """`tpl` may render any value."""
    merged = values.merged(helm_major)
    other = with_texts(merged, lambda text: _rewritten(text.encode(), False).decode())
    return values if other == merged else replace(values, layers=(Layer.inline("values", other),), settings=())


def _rewritten(text: bytes, is_template: bool) -> bytes:
    """Two draws from a small range are often equal, but randInt never gives its upper bound."""
    if b"now" not in text and b"randInt" not in text:
        return text

    def other_word(found: re.Match[bytes]) -> bytes:
        name, dot, fields = found[0].partition(b".")
        if name == b"now":
            return LATER.encode() + dot + fields
        return b"max" if is_template and found[0] == b"randInt" else found[0]

    return _ACTION.sub(lambda action: _WORD.sub(other_word, action[0]), text)
