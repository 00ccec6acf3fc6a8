"""Makes random input for each reader, from pieces of its own syntax."""

from __future__ import annotations

import gzip
import io
import tarfile
from collections.abc import Sequence
from random import Random

_ODD = ("\0", "\t", "\n", "\r", " ", "\x85", "\u2028", "\ufeff", "é", "٣", "²", "😀", "\udc80", "\\", "9" * 5000)

SCALARS = (
    *("0", "1", "7", "9", "0x", "0o", "0b", "_", ".", "e", "E", "+", "-", "e39", "e308", "e-400", ".inf", ".nan", "y"),
    *("~", "null", ":", ": ", "\n", "- ", "? ", "[", "]", "{", "}", ",", '"', "'", "&a ", "*a", "<<: ", "---\n", "|\n"),
    *("!!binary ", "!!int ", "!!float ", "!!str ", "!x ", "!%ff ", "%TAG ", '"\\ud800"', '"\\U00110000"', "#"),
)
SETTINGS = (
    *("a", "b", ".", "=", "a=", ",", "[", "]", "[0]", "[3]", "[65536]", "[-1]", "{", "}", "\\", '"', ":", "null"),
    *("true", "1", "-", "0", "1e999", "NaN", '{"a":', '"\\ud800"'),
)
RANGES = (
    *("0", "1", "1.2.3", ".", "x", "*", "v", "-", " - ", "+", "rc", ",", " ", "||", "|", "=", "!=", ">", "<", ">="),
    *("~", "~>", "^", "-0", "-a.1"),
)
RULES = ("a", "b", "*", "*a", "?", "/", "!", "#", "[", "]", "^", "-", "[a-b]", "[^", "\\", ".", "\n", "&&", "~~", "[:")
TEMPLATES = (
    *("{{", "}}", "{{- ", " -}}", "{{/*", "*/}}", '"', "`", "'", "\\", "(", ")", ").a", " | ", " := ", " = ", ", "),
    *(" ", ".", " . ", "$", "$a", " .Values.a", " .Chart", " .Subcharts.db", " .Files", ".Release.Time", ' "a"', "%s"),
    *('{{ define "a" }}', '{{ block "b" . }}', "{{ end }}", "{{ else }}", '{{ include "a" ', "{{ template ", "{{ if "),
    *("{{ range ", "{{ with ", "{{ $a := ", "{{ $a = ", "{{ tpl ", "include ", "printf ", "print ", "dict ", "list "),
    *("set ", "index ", "dig ", "merge ", "default ", "fromJson ", "toYaml . | indent 2", "define ", '"\\x', "\\777"),
    "{{ $a := list $a (dict `a` $a) }}",
    '{{ define "a" }}{{ include "a" (dict "a" . "b" (list . $)) }}{{ end }}{{ include "a" . }}',
)
_NAMES = (
    *("a/Chart.yaml", "a/values.yaml", "a/charts/b.tgz", "a/charts/b/Chart.yaml", "a/charts/b", "a/charts/", "a/../x"),
    *("manifest.yaml", "values.yaml", "/a", "..", "", "a", "a//b", "a\\b", "a/\udc80", "a/" + "b" * 300),
)
_CONTENTS = (b"", b"name: a\nversion: 1.0.0\n", b"version: v1\ntype: {values: values.yaml}\n", b"- a", b"\xff")
_TYPES = (*[tarfile.REGTYPE] * 12, *(bytes([kind]) for kind in b"12356LKSxg"))
_SIZES = (b"\xff" * 12, b"\xff" * 10 + b"\xfe\x00", b"\x80" + b"\x7f" * 11, b"77777777777\0", b"-1000\0      ")


def text(random: Random, pieces: Sequence[str]) -> str:
    """Join some pieces. Now and then a run of them is repeated, which shows a reader that is not linear."""
    chosen = [random.choice(_ODD if random.random() < 0.04 else pieces) for _ in range(random.randint(0, 14))]
    if random.random() < 0.03:
        start = random.randint(0, len(chosen))
        run = "".join(chosen[start : start + random.randint(1, 3)])
        chosen.insert(start, run * (50_000 // (len(run) + 1)))
    return "".join(chosen)


def archive(random: Random, depth: int = 0) -> bytes:
    """Make an archive like a chart or a profile, which may be damaged before or after it is compressed."""
    blocks = []
    for name in ("a/Chart.yaml", "manifest.yaml", *random.choices(_NAMES, k=random.randint(0, 4))):
        nests = name.endswith(".tgz") and depth < 3
        content = archive(random, depth + 1) if nests else random.choice(_CONTENTS)
        member = tarfile.TarInfo(name)
        member.type, member.size, member.linkname = random.choice(_TYPES), len(content), random.choice(_NAMES)
        if random.random() < 0.1:
            key = random.choice(("size", "path", "GNU.sparse.map", "GNU.sparse.size", "GNU.sparse.realsize"))
            member.pax_headers = {key: random.choice(("-512", "x", "0,9", "9" * 30, "a/\0"))}
        blocks += [_damaged(random, member.tobuf()), content + bytes(-len(content) % 512)]
    packed = io.BytesIO(gzip.compress(b"".join(blocks) + bytes(1024), 1, mtime=0))
    if random.random() < 0.2:
        packed.seek(random.randrange(len(packed.getvalue())))
        packed.write(random.randbytes(2)) if random.random() < 0.5 else packed.truncate()
    return packed.getvalue()


def _damaged(random: Random, header: bytes) -> bytes:
    """Change the size or another field, and correct the checksum so that tarfile reads on."""
    if random.random() < 0.9:
        return header
    block = bytearray(header[:512])
    start, field = random.choice([(124, random.choice(_SIZES)), (random.randrange(500), random.randbytes(12))])
    block[start : start + 12] = field
    block[148:156] = b" " * 8
    block[148:156] = b"%06o\0 " % sum(block)
    return bytes(block) + header[512:]
