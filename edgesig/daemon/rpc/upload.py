"""What one connection has uploaded so far."""

import threading
from collections.abc import Callable
from pathlib import Path

from edgesig.errors import EdgesigError

MAX_UPLOAD_BYTES = 2 << 30
MAX_BYTES_IN_MEMORY = 16 << 20


class UploadBuffer:
    """It goes to a file. What a full disk refuses stays in memory, so that access can still be narrowed."""

    def __init__(self, new_file: Callable[[], Path]) -> None:
        self._new_file = new_file
        self._path: Path | None = None
        self._written = 0
        self._unwritten = bytearray()
        self._is_closed = False
        self._lock = threading.Lock()  # the connection may close while a thread appends

    def append(self, content: bytes) -> None:
        if self._written + len(content) > MAX_UPLOAD_BYTES:
            raise EdgesigError(f"a bundle takes at most {MAX_UPLOAD_BYTES >> 30} GiB")
        self._unwritten += content
        try:
            self.as_file()
        except OSError:
            if len(self._unwritten) > MAX_BYTES_IN_MEMORY:
                raise

    def as_file(self) -> Path:
        with self._lock:
            if self._is_closed:
                raise EdgesigError("the upload was given up")
            self._path = self._path or self._new_file()
            with self._path.open("r+b") as stream:
                stream.seek(self._written)
                stream.write(self._unwritten)
            self._written += len(self._unwritten)
            self._unwritten.clear()
            return self._path

    def content(self) -> bytes:
        if self._written + len(self._unwritten) > MAX_BYTES_IN_MEMORY:
            raise EdgesigError(f"a list of grants takes at most {MAX_BYTES_IN_MEMORY >> 20} MiB")
        written = self._path.read_bytes()[: self._written] if self._path else b""
        return written + self._unwritten

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._path:
                self._path.unlink(missing_ok=True)
