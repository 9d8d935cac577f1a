"""The daemon's settings: defaults, then a TOML file, then flags."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict

from edgesig.daemon import overwriting
from edgesig.errors import EdgesigError
from edgesig.protocol.varlink import DEFAULT_SOCKET, admin_socket_of
from edgesig.protocol.verifier import MAX_TIMEOUT_SECONDS
from edgesig.settings_file import decoded_text, parse_settings

DEFAULT_CONFIG = Path("/etc/edgesig/edgesig.toml")
DEFAULT_STATE = Path("/var/lib/edgesig")
DEFAULT_KEY = Path("/etc/edgesig/key.kiosk")
KEY_CREDENTIAL = "key.kiosk"
TERMINAL_ACCOUNT = "edgesig-terminal"
NO_PEN = "none"

DEFAULT_TIMEOUT_SECONDS = 30
MAX_SETTING = 1_000_000
MAX_FINAL_LOCK_FAILURES = 100  # well within the failures that are kept of each person

Count = Annotated[int, Meta(gt=0, le=MAX_SETTING)]
Amount = Annotated[float, Meta(gt=0, le=MAX_SETTING)]
Text = Annotated[str, Meta(pattern=r"\A[^\x00-\x1f\x7f]+\Z")]


class DaemonSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What the file may say."""

    socket: Path = DEFAULT_SOCKET
    admin_socket: Path | None = None
    state: Path | None = None
    key: Path | None = None  # None: the default key, which a new kiosk may lack
    bundle: Path | None = None  # None: only what `install` has put in `state`
    pen: Text = "auto"
    timeout: Annotated[float, Meta(gt=0, le=MAX_TIMEOUT_SECONDS)] = DEFAULT_TIMEOUT_SECONDS
    socket_group: Text | None = None
    callers: list[str | int] | None = None  # None: whoever the socket's permissions let in
    terminals: list[str | int] | None = None  # None: TERMINAL_ACCOUNT, if the system has it
    enrollers: list[str | int] | None = None  # None: likewise
    admins: list[str | int] = []
    lockout_failures: Count = 5
    lockout_seconds: Amount = 60
    lockout_max_seconds: Amount = 3600
    final_lock_failures: Annotated[int, Meta(gt=0, le=MAX_FINAL_LOCK_FAILURES)] = 15
    slowdown_failures: Count = 20
    slowdown_window_seconds: Amount = 600
    slowdown_seconds: Amount = 15
    log_entries: Count = 20_000
    log_days: Amount = 90


class Config(DaemonSettings, frozen=True, kw_only=True):
    """The settings in force, and where they came from."""

    admin_socket: Path
    state: Path
    path: Path | None = None  # of the file that was read
    flags: Mapping[str, Any] = {}


def load_config(path: Path | None, flags: Mapping[str, Any] | None = None, text: str | None = None) -> Config:
    """Reads `path`, or else the default file if there is one. Flags that are not None win.

    `text` stands in for the file's.
    """
    if path is None and DEFAULT_CONFIG.exists():
        path = DEFAULT_CONFIG
    if path and text is None:
        text = decoded_text(path, overwriting.read(path))
    given = parse_settings(path, text, DaemonSettings) if path and text else DaemonSettings()
    if given.lockout_seconds > given.lockout_max_seconds:
        raise EdgesigError(
            f"{path}: lockout_seconds is over lockout_max_seconds ({given.lockout_max_seconds:g})"
        )
    settings = asdict(given) | {name: value for name, value in (flags or {}).items() if value is not None}
    settings["admin_socket"] = settings["admin_socket"] or admin_socket_of(settings["socket"])
    settings["state"] = settings["state"] or Path(os.environ.get("STATE_DIRECTORY", DEFAULT_STATE))
    return Config(path=path, flags=flags or {}, **settings)


def default_key() -> Path:
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(credentials, KEY_CREDENTIAL) if credentials else DEFAULT_KEY
