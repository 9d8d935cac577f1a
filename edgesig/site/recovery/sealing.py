"""The site of a one-box shop: one encrypted file, which is opened in memory while a command runs."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.private import private_file, private_folder, remove_partials, write_private
from edgesig.site.recovery import archive
from edgesig.site.recovery.encryption import Secret

SUFFIX = ".sealed"
MEMORY = Path("/dev/shm")
WAIT_SECONDS = 20.0
WATCH_SECONDS = 1.0
_PREFIX = "edgesig-"


def is_sealed(site: Path) -> bool:
    return site.suffix.lower() == SUFFIX and not site.is_dir()


def is_opened(folder: Path) -> bool:
    """Whether `opened` or `created` gave this folder."""
    return folder.match(f"{MEMORY}/{_PREFIX}*/*")


@contextmanager
def opened(path: Path, passphrase: str) -> Iterator[tuple[Path, Path]]:
    """The site's folder and KEY. Changes are sealed as they are made, and when the block ends in any way."""
    with _held(path, Secret.of_file(path, passphrase), is_new=False) as site:
        yield site


@contextmanager
def created(path: Path, passphrase: str) -> Iterator[tuple[Path, Path]]:
    """As `opened`, for a new site. There is no file until the block has made KEY."""
    secret = Secret.new(passphrase)
    private_folder(path.parent)
    with _held(path, secret, is_new=True) as site:
        yield site


def seal(path: Path, secret: Secret, folder: Path, key_path: Path) -> None:
    with private_file(path) as stream:
        _give_to_owner_of(path.resolve().parent, partial(os.fchown, stream.fileno()))
        archive.pack(stream, secret, folder, key_path)


@contextmanager
def _held(path: Path, secret: Secret, is_new: bool) -> Iterator[tuple[Path, Path]]:
    _require_memory(path)
    with _alone_with(path), in_memory(path) as root:
        if is_new and path.exists():
            raise EdgesigError(f"{path}: it exists already")
        remove_partials(path)
        key_path = root / archive.KEY
        if not is_new:
            write_private(key_path, archive.unpack(path, secret, root))
        folder = private_folder(root / archive.FOLDER).rename(root / path.name)  # the console shows it
        with _Sealer(path, secret, folder, key_path):
            yield folder, key_path


class _Sealer:
    """A console may be open for days, and a power cut must not undo what was done in it."""

    def __init__(self, path: Path, secret: Secret, folder: Path, key_path: Path) -> None:
        self._path, self._secret, self._folder, self._key_path = path, secret, folder, key_path
        self._sealed = self._stamps()
        self._closing = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> None:
        self._watcher.start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._watcher.join()
        self._seal_changes()

    def _watch(self) -> None:
        while not self._closing.wait(WATCH_SECONDS):
            with suppress(OSError, EdgesigError):  # tried again, and reported if it lasts to the end
                self._seal_changes()

    def _seal_changes(self) -> None:
        if self._key_path.exists() and (stamps := self._stamps()) != self._sealed:
            seal(self._path, self._secret, self._folder, self._key_path)
            self._sealed = stamps

    def _stamps(self) -> dict[Path, tuple[int, int, int]]:
        transient = [self._folder / name for name in archive.TRANSIENT]
        paths = [self._key_path, *archive.contents(self._folder, transient)]
        stats = {path: path.stat() for path in paths if path.is_file()}
        return {path: (stat.st_ino, stat.st_size, stat.st_ctime_ns) for path, stat in stats.items()}


@contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and most commands want only `is_sealed`

    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"), timeout=WAIT_SECONDS, mode=0o600)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock)
        except Timeout:
            raise EdgesigError(
                f"{path}: another command has it open, such as the console; make the change there, or stop it"
            ) from None
        _give_to_owner_of(real.parent, partial(os.lchown, lock.lock_file))
        yield


@contextmanager
def in_memory(path: Path) -> Iterator[Path]:
    """A private folder, off the disk, to open `path` in. It goes even if this process is killed."""
    _require_memory(path)
    prefix = f"{_PREFIX}{hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]}-"
    for leftover in MEMORY.glob(f"{prefix}*"):  # the sweeper was killed too
        shutil.rmtree(leftover, ignore_errors=True)
    root = tempfile.mkdtemp(prefix=prefix, dir=MEMORY)
    sweep = ["/bin/sh", "-c", 'trap "" HUP INT TERM; read -r _; command -p rm -rf -- "$0"', root]
    with subprocess.Popen(sweep, stdin=subprocess.PIPE, start_new_session=True):
        try:
            yield Path(root)
        finally:
            shutil.rmtree(root)


def _require_memory(path: Path) -> None:
    if not MEMORY.is_dir():
        raise EdgesigError(
            f"{path}: a sealed site opens only on Linux, in {MEMORY}; here, `edgesig restore` it to a folder"
        )


def _give_to_owner_of(directory: Path, chown: Callable[[int, int], None]) -> None:
    """The counter's service must still open a site that root has changed."""
    if os.geteuid() == 0:
        stat = directory.stat()
        with suppress(PermissionError):  # a memory stick's file system has no owners
            chown(stat.st_uid, stat.st_gid)
