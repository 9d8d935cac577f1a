"""Reads a signature of any format, which its content tells, whatever its file's name."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from edgesig.formats import corpora, iso19794
from edgesig.formats.reading import FormatError, as_text, check_sample_count, check_size, naming, read_limited
from edgesig.formats.signature_csv import parse_csv, parse_plain_csv
from edgesig.formats.untimed import check_has_times, check_is_no_picture
from edgesig.ink.cleaning import clean
from edgesig.ink.errors import InkError
from edgesig.ink.samples import Ink
from firmware_io.errors import PenError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Sequence[object]

MAX_PATH_LENGTH = 4096  # Linux's; anything longer is content, which an error must not echo
_EXPECTED = "expected a path, a file's bytes or parsed JSON"
_JSON_START = re.compile(r'\s*(\[\s*([\[\]{]|\Z)|\{\s*["}])')
_SAMPLE_JSON_START = re.compile(r'\s*\[\s*\{\s*"(t|x|y|down|pressure|azimuth|altitude)"')


def read_signature(source: Source) -> Ink:
    """Reads clean ink from a path, from a file's bytes, or from parsed JSON.

    `FormatError` gives the cause, after the file's name if there is one.
    """
    try:
        if isinstance(source, str | os.PathLike):
            with naming(path := _as_path(source)):
                return clean(_parse(read_limited(path), path))
        if isinstance(source, bytes | bytearray | memoryview):
            return clean(_parse(check_size(bytes(source))))
        return clean(_parse_json(_as_json(source)))
    except (PenError, InkError) as error:
        raise FormatError(error) from None


def _as_path(source: str | os.PathLike[str]) -> Path:
    # Text from a web form may be anything. If it were read too, programs would pass on a visitor's path.
    if isinstance(source, str):
        if source.lstrip().startswith(("data:", "<")):
            check_is_no_picture(source.encode(errors="replace"))
        if _JSON_START.match(source) or "\n" in source or "\0" in source or len(source) > MAX_PATH_LENGTH:
            raise FormatError(
                "a string is taken for a path; give a signature's content as bytes or parsed JSON"
            )
    try:
        if b"\0" not in os.fsencode(source):
            return Path(source)
    except UnicodeError:
        pass
    raise FormatError(f"{os.fspath(source)!a} cannot be a file's name")


def _as_json(parsed: object) -> str:
    if hasattr(parsed, "read"):
        raise FormatError(f"{_EXPECTED}, not an open file; open it in binary mode, and pass its .read()")
    try:
        return check_size(msgspec.json.encode(parsed, enc_hook=_plain_number)).decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise FormatError(f"{_EXPECTED}: {error}") from None


def _plain_number(value: object) -> object:
    """JSON that a program has built or changed often holds numpy's numbers."""
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    if hasattr(value, "__array__"):
        raise TypeError("for arrays, use edgesig.Signature(t, x, y, down, pressure)")
    raise TypeError(f"{type(value).__name__!r} is none of these")


def _parse(content: bytes, path: Path | None = None) -> Ink:
    if content.startswith(corpora.MCYT_MAGIC):
        return corpora.parse_mcyt(content)
    if (offset := content.find(iso19794.MAGIC, 0, iso19794.MAX_WRAPPER_BYTES)) >= 0:
        return iso19794.parse_iso(content[offset:])
    check_is_no_picture(content)
    text = as_text(content)
    if ink := parse_plain_csv(text):
        return ink
    if start := corpora.SVC_START.match(text):
        return corpora.parse_svc(text, start)
    if start := corpora.SUSIG_START.match(text):
        return corpora.parse_susig(text, start)
    if start := corpora.SIGCOMP_START.match(text):
        return corpora.parse_sigcomp(text, start)
    if _JSON_START.match(text):
        return _parse_json(text)

    from firmware_io.recordings.reader import is_recording, read_recording  # slow to import, and rare

    if is_recording(text):
        samples = read_recording(path or content)
        check_sample_count(len(samples))
        return Ink.from_samples(samples)
    return parse_csv(text)


def _parse_json(text: str) -> Ink:
    # These readers take longer to import than a folder of the usual files takes to read.
    from edgesig.formats.sample_json import parse_sample_json
    from edgesig.formats.signature_pad import parse_signature_pad

    try:
        return parse_sample_json(text) if _SAMPLE_JSON_START.match(text) else parse_signature_pad(text)
    except FormatError:
        check_has_times(text)
        raise
