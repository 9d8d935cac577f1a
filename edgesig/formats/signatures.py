"""Reads a signature file of any format, which its content tells, whatever its name."""

import re
from pathlib import Path

from edgesig.formats import corpora, iso19794
from edgesig.formats.pressure import without_pseudo_pressure
from edgesig.formats.reading import FormatError, as_text, check_sample_count, naming, read_limited
from edgesig.formats.signature_csv import parse_csv, parse_plain_csv
from edgesig.ink.samples import Ink
from firmware_io.errors import PenError

_JSON_START = re.compile(r'\s*(\[\s*([\[\]{]|\Z)|\{\s*["}])')
_SAMPLE_JSON_START = re.compile(r'\s*\[\s*\{\s*"(t|x|y|down|pressure|azimuth|altitude)"')


def read_signature(path: Path) -> Ink:
    """Ink in the units of `Sample`, on a clock that never steps back. `FormatError` names file and cause."""
    try:
        with naming(path):
            return without_pseudo_pressure(_parse(path, read_limited(path)))
    except PenError as error:
        raise FormatError(str(error)) from None


def _parse(path: Path, content: bytes) -> Ink:
    if content.startswith(corpora.MCYT_MAGIC):
        return corpora.parse_mcyt(content)
    if (offset := content.find(iso19794.MAGIC, 0, iso19794.MAX_WRAPPER_BYTES)) >= 0:
        return iso19794.parse_iso(content[offset:])
    text = as_text(content)
    if ink := parse_plain_csv(text):
        return ink
    if start := corpora.SVC_START.match(text):
        return corpora.parse_svc(text, start)
    if start := corpora.SUSIG_START.match(text):
        return corpora.parse_susig(text, start)
    if start := corpora.SIGCOMP_START.match(text):
        return corpora.parse_sigcomp(text, start)
    return _parse_rarer(path, text)


def _parse_rarer(path: Path, text: str) -> Ink:
    """These readers take longer to import than a folder of the usual files takes to read."""
    from edgesig.formats.sample_json import parse_sample_json
    from edgesig.formats.signature_pad import parse_signature_pad

    if _JSON_START.match(text):
        return parse_sample_json(text) if _SAMPLE_JSON_START.match(text) else parse_signature_pad(text)

    from firmware_io.recordings.reader import is_recording, read_recording

    if is_recording(text):
        samples = read_recording(path)
        check_sample_count(len(samples))
        return Ink.from_samples(samples)
    return parse_csv(text)
