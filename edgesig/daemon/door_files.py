"""The kiosk's settings and wiring, as its site keeps them: without the paths that are this machine's own."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edgesig.bundle.policy import DoorFiles
from edgesig.daemon import overwriting
from edgesig.daemon.config import Config
from edgesig.errors import EdgesigError
from edgesig.settings_file import parse_toml

WIRING = "door.toml"
OWN_SETTINGS = {"socket", "admin_socket", "state", "key", "bundle"}
MAX_FILE_CHARACTERS = 1 << 16


def portable(files: DoorFiles) -> DoorFiles:
    """The texts as a door gives them: without its own settings, a byte order mark or carriage returns."""
    settings, wiring = (text and _plain(text) for text in (files.settings, files.wiring))
    return DoorFiles(settings and _split(settings)[1], wiring)


def present_files(config: Config) -> DoorFiles:
    if config.path is None:
        return DoorFiles()
    return portable(DoorFiles(_text_of(config.path), _text_of(config.path.with_name(WIRING))))


def is_wired(config: Config) -> bool:
    """Whether a door controller should be running, which it does once its settings are more than comments."""
    with suppress(OSError):
        wiring = _text_of(config.path.with_name(WIRING)) if config.path else None
        return any(line.strip()[:1] not in ("", "#") for line in _plain(wiring or "").splitlines())
    return False


def texts_to_write(config: Config, files: DoorFiles) -> dict[Path, str]:
    """The whole new text of each file that differs from `files`, or whose last write was interrupted."""
    if files == DoorFiles():
        return {}
    if config.path is None:
        raise EdgesigError("this daemon runs without a configuration file, so it cannot take the site's")
    wanted, present, texts = portable(files), present_files(config), {}
    for path, text, now in (
        (config.path, wanted.settings, present.settings),
        (config.path.with_name(WIRING), wanted.wiring, present.wiring),
    ):
        if text is None or (text == now and overwriting.MARK not in path.read_bytes()):
            continue
        if len(text) > MAX_FILE_CHARACTERS:
            raise EdgesigError(f"{path}: over the limit of {MAX_FILE_CHARACTERS:,} characters")
        parse_toml(path, text)
        own = _split(_plain(_text_of(path) or ""))[0] if path == config.path else ""
        texts[path] = own + text
    return texts


def _text_of(path: Path) -> str | None:
    return overwriting.read(path).decode(errors="replace") if path.exists() else None


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r", "")


def _split(settings: str) -> tuple[str, str]:
    """The lines that set this machine's own paths, and all the others."""
    own, others = "", ""
    for lines, names in _statements(settings):
        if names & OWN_SETTINGS:
            own += lines.removesuffix("\n") + "\n"
        else:
            others += lines
    return own, others


def _statements(text: str) -> Iterator[tuple[str, set[str]]]:
    """Each shortest run of lines that is TOML by itself, with the names that it sets."""
    lines = ""
    for line in text.splitlines(keepends=True):
        lines += line
        with suppress(ValueError, RecursionError):
            yield lines, set(tomllib.loads(lines))
            lines = ""
    yield lines, set()
