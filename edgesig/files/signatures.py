"""Reads a signature file of any format, which its content tells, whatever its name."""

import re
from pathlib import Path

from edgesig.files import corpora, iso19794
from edgesig.files.reading import as_text, naming, read_limited
from edgesig.files.signature_csv import parse_csv
from edgesig.files.signature_pad import parse_signature_pad
from edgesig.matching.ink import Ink

_JSON_START = re.compile(r'\s*(\[\s*([\[\]{]|\Z)|\{\s*["}])')


def read_signature(path: Path) -> Ink:
    """Ink in the units of `Sample`, on a clock that never steps back. `FormatError` names file and cause."""
    with naming(path):
        content = read_limited(path)
        if content.startswith(corpora.MCYT_MAGIC):
            return corpora.parse_mcyt(content)
        if (offset := content.find(iso19794.MAGIC, 0, iso19794.MAX_WRAPPER_BYTES)) >= 0:
            return iso19794.parse_iso(content[offset:])
        return _parse_text(as_text(content))


def _parse_text(text: str) -> Ink:
    if start := corpora.SVC_START.match(text):
        return corpora.parse_svc(text, start)
    if start := corpora.SUSIG_START.match(text):
        return corpora.parse_susig(text, start)
    if start := corpora.SIGCOMP_START.match(text):
        return corpora.parse_sigcomp(text, start)
    if _JSON_START.match(text):
        return parse_signature_pad(text)
    return parse_csv(text)
