"""What every reader shares: limits, and errors that name the file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array

MAX_FILE_BYTES = 8 * 2**20
MAX_SAMPLES = 100_000
MAX_VALUE = 1e16  # above any clock in microseconds, and far from overflow


class FormatError(EdgesigError):
    """A file's content cannot be used. Parsers give the cause, and `naming` adds the file."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None
    except OSError as error:
        raise FormatError(f"{path}: {error.strerror}") from None


def read_limited(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    with path.open("rb") as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise FormatError(f"the file is larger than the limit of {limit // 2**20} MiB")
    if not content.strip():
        raise FormatError("the file is empty")
    return content


def as_text(content: bytes) -> str:
    """Bytes that are not Unicode become U+FFFD, which harms no title and passes for no number."""
    return content.decode(json.detect_encoding(content), errors="replace")


def check_sample_count(count: int) -> None:
    if count == 0:
        raise FormatError("the file holds no samples")
    if count > MAX_SAMPLES:
        raise FormatError(f"the file holds more than the limit of {MAX_SAMPLES:,} samples")


def check_numbers(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise FormatError("a sample holds NaN or infinity")
    if (np.abs(values) > MAX_VALUE).any():
        raise FormatError(f"a sample holds a number above the limit of {MAX_VALUE:g}")
    return values
