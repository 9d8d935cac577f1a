"""The daemon's settings: defaults, then a TOML file, then flags."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from edgesig.errors import EdgesigError
from edgesig.protocol.varlink import DEFAULT_SOCKET, admin_socket_of
from edgesig.protocol.verifier import MAX_TIMEOUT_SECONDS

DEFAULT_CONFIG = Path("/etc/edgesig/edgesig.toml")
DEFAULT_STATE = Path("/var/lib/edgesig")
DEFAULT_KEY = Path("/etc/edgesig/key.kiosk")
KEY_CREDENTIAL = "key.kiosk"
TERMINAL_ACCOUNT = "edgesig-terminal"
NO_PEN = "none"

MAX_SETTING = 1_000_000


@dataclass(frozen=True)
class Policy:
    lockout_failures: int = 5
    lockout_seconds: float = 60
    lockout_max_seconds: float = 3600
    slowdown_failures: int = 20
    slowdown_window_seconds: float = 600
    slowdown_seconds: float = 15
    log_entries: int = 20_000
    log_days: float = 90


@dataclass(frozen=True)
class Config:
    socket: Path
    admin_socket: Path
    state: Path
    key: Path | None = None  # None: the default key, which a new kiosk may lack
    bundle: Path | None = None  # None: only what `install` has put in `state`
    pen: str = "auto"
    timeout: float = 30
    socket_group: str | None = None
    callers: list[str | int] | None = None  # None: whoever the socket's permissions let in
    terminals: list[str | int] | None = None  # None: TERMINAL_ACCOUNT, if the system has it
    admins: list[str | int] = field(default_factory=list)
    policy: Policy = Policy()
    path: Path | None = None  # of the file that was read
    flags: Mapping[str, Any] = field(default_factory=dict)


KINDS: dict[str, Any] = {
    **dict.fromkeys(["socket", "admin_socket", "state", "key", "bundle"], Path),
    **dict.fromkeys(["pen", "socket_group"], str),
    **dict.fromkeys(["callers", "terminals", "admins"], list),
    "timeout": float,
    **{setting.name: setting.type for setting in fields(Policy)},
}


def load_config(path: Path | None, flags: Mapping[str, Any] | None = None, text: str | None = None) -> Config:
    """Reads `path`, or else the default file if there is one. Flags that are not None win.

    `text` stands in for the file's.
    """
    if path is None and DEFAULT_CONFIG.exists():
        path = DEFAULT_CONFIG
    settings = read_settings(path, text) if path else {}
    settings |= {name: value for name, value in (flags or {}).items() if value is not None}
    settings.setdefault("socket", DEFAULT_SOCKET)
    settings.setdefault("admin_socket", admin_socket_of(settings["socket"]))
    settings.setdefault("state", Path(os.environ.get("STATE_DIRECTORY", DEFAULT_STATE)))
    policy = Policy(**{s.name: settings.pop(s.name) for s in fields(Policy) if s.name in settings})
    if policy.lockout_seconds > policy.lockout_max_seconds:
        raise EdgesigError(
            f"{path}: lockout_seconds is over lockout_max_seconds ({policy.lockout_max_seconds:g})"
        )
    if settings.get("timeout", 0) > MAX_TIMEOUT_SECONDS:
        raise EdgesigError(f"{path}: timeout must be at most {MAX_TIMEOUT_SECONDS} seconds")
    return Config(policy=policy, path=path, flags=flags or {}, **settings)


def default_key() -> Path:
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(credentials, KEY_CREDENTIAL) if credentials else DEFAULT_KEY


def read_settings(path: Path, text: str | None = None) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig") if text is None else text)
    except (ValueError, RecursionError) as error:
        raise EdgesigError(f"{path}: not TOML in UTF-8: {error}") from None
    return {name: checked(path, name, value) for name, value in table.items()}


def checked(path: Path, name: str, value: Any) -> Any:
    kind = KINDS.get(name)
    if kind is None:
        hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, KINDS, n=1))
        raise EdgesigError(f"{path}: unknown setting {name}{hint}")
    if kind in (Path, str):
        if not (isinstance(value, str) and value.isprintable() and value):
            raise EdgesigError(f"{path}: {name} must be text in quotes")
        return path.absolute().parent / value if kind is Path else value
    if kind is list:
        if not (isinstance(value, list) and all(type(user) in (str, int) for user in value)):
            raise EdgesigError(f'{path}: {name} must be a list of user names or ids, such as ["door"]')
    elif not (type(value) in (int, kind) and 0 < value <= MAX_SETTING):
        number = "a whole number" if kind is int else "a number"
        raise EdgesigError(f"{path}: {name} must be {number} above 0 and at most {MAX_SETTING}")
    return value
