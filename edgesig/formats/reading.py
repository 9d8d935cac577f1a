"""What every reader shares: limits, and errors that name the file."""

import errno
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from edgesig.errors import EdgesigError
from edgesig.ink.errors import InkError

if TYPE_CHECKING:  # a site reads its roster through this module, and need not wait for numpy
    from edgesig.ink.samples import Array

MAX_FILE_BYTES = 8 * 2**20
USUAL_FILE_BYTES = 2**16
MAX_SAMPLES = 100_000
MAX_VALUE = 1e16  # above any clock in microseconds, and far from overflow

_Shape = TypeVar("_Shape")


class FormatError(EdgesigError):
    """A file's content cannot be used. Parsers give the cause, and `naming` adds the file."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (FormatError, InkError) as error:
        raise FormatError(f"{path}: {error}") from None
    except OSError as error:
        name = f"{str(path)[:40]}..." if error.errno == errno.ENAMETOOLONG else path
        raise FormatError(f"{name}: {error.strerror}") from None


def read_limited(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    with path.open("rb") as stream:
        content = stream.read(USUAL_FILE_BYTES)  # asking for the limit at once would allocate all of it
        if len(content) == USUAL_FILE_BYTES:
            content += stream.read(max(limit + 1 - len(content), 0))
    return check_size(content, limit)


def check_size(content: bytes, limit: int = MAX_FILE_BYTES) -> bytes:
    if len(content) > limit:
        raise FormatError(f"the file is larger than the limit of {limit // 2**20} MiB")
    if not content or content.isspace():
        raise FormatError("the file is empty")
    return content


def as_text(content: bytes) -> str:
    """Bytes that are not Unicode become U+FFFD, which harms no title and passes for no number."""
    return content.decode(json.detect_encoding(content), errors="replace")


def decode_json(text: str, shape: type[_Shape], expected: str) -> _Shape:
    if text.count("{") + text.count("[") > 3 * MAX_SAMPLES:  # decoded, it would take many times its size
        raise FormatError(f"the JSON holds more than the limit of {MAX_SAMPLES:,} samples")
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.ValidationError as error:
        raise FormatError(f"this JSON is not {expected}: {repr(str(error))[1:-1][:200]}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise FormatError(f"the JSON is truncated or broken: {error}") from None


def check_sample_count(count: int) -> None:
    if count == 0:
        raise FormatError("the file holds no samples")
    if count > MAX_SAMPLES:
        raise FormatError(f"the file holds more than the limit of {MAX_SAMPLES:,} samples")


def check_numbers(values: "Array") -> "Array":
    largest = abs(values).max(initial=0)
    if not math.isfinite(largest):
        raise FormatError("a sample holds NaN or infinity")
    if largest > MAX_VALUE:
        raise FormatError(f"a sample holds a number above the limit of {MAX_VALUE:g}")
    return values
