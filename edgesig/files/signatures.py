"""Reads a signature file of any format, which its content tells, whatever its name."""

from pathlib import Path

from edgesig.files import corpora
from edgesig.files.reading import FormatError, as_text, naming, read_limited
from edgesig.matching.ink import Ink


def read_signature(path: Path) -> Ink:
    """Ink in seconds, millimetres and degrees, with pressure from 0 to 1 and a clock that never steps back."""
    with naming(path):
        return _parse(read_limited(path))


def _parse(content: bytes) -> Ink:
    if content.startswith(corpora.MCYT_MAGIC):
        return corpora.parse_mcyt(content)
    text = as_text(content)
    if start := corpora.SVC_START.match(text):
        return corpora.parse_svc(text, start)
    if start := corpora.SUSIG_START.match(text):
        return corpora.parse_susig(text, start)
    if start := corpora.SIGCOMP_START.match(text):
        return corpora.parse_sigcomp(text, start)
    raise FormatError("not a signature file")
