"""Whose the kiosk is, who calls, and the settings that its site keeps for it."""

import asyncio
import os
import tomllib
from pathlib import Path

from edgesig.bundle.keys import SiteKey, parse_key
from edgesig.daemon.admin.common import entry, uninterrupted
from edgesig.daemon.config import load_config
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.errors import Code, EdgesigError
from edgesig.names import user_name
from edgesig.private import write_private
from edgesig.protocol.admin import (
    Adopt,
    Adopted,
    Configure,
    Identify,
    Identity,
    Introduce,
    Settings,
    SettingsFiles,
)
from edgesig.protocol.adoption import proof, unsealed
from edgesig.protocol.messages import Empty

WIRING = "door.toml"
MAX_FILE_CHARACTERS = 1 << 16


async def introduce(kiosk: Kiosk, call: Call, request: Introduce) -> Empty:
    call.connection.login = user_name(request.login)
    return Empty()


async def identify(kiosk: Kiosk, call: Call, request: Identify) -> Identity:
    return kiosk.store.keys.identity(kiosk.in_service.key)


@uninterrupted
async def adopt(kiosk: Kiosk, call: Call, request: Adopt) -> Adopted:
    content = unsealed(kiosk.store.keys.adoption_key, request.key)
    key, present = parse_key(content, "the key"), kiosk.in_service.key
    if isinstance(key, SiteKey):
        raise EdgesigError("the site's own key never belongs on a kiosk; send the door's kiosk key")
    if present and present.public != key.public:
        await kiosk.store.note_admin(entry(call, "adopt", None, "refused", "it has an owner"))
        raise EdgesigError(
            f"this kiosk already has an owner, the site with the key {present.fingerprint}", Code.OWNED
        )
    if key != present:
        if kiosk.config.bundle:
            raise EdgesigError("this kiosk's settings name a bundle, which the new key would not open")
        await asyncio.to_thread(write_private, kiosk.bundles.adopted_key, key.to_text().encode())
        await kiosk.switch_to(await asyncio.to_thread(kiosk.bundles.load, kiosk.config))
    await kiosk.store.note_admin(entry(call, "adopt", reason=f"site {key.fingerprint}"))
    return Adopted(proof(content.decode(errors="replace")))


async def settings(kiosk: Kiosk, call: Call, request: Settings) -> SettingsFiles:
    path = kiosk.config.path
    return (
        SettingsFiles(_text_of(path), _text_of(path.with_name(WIRING))) if path else SettingsFiles(None, None)
    )


@uninterrupted
async def configure(kiosk: Kiosk, call: Call, request: Configure) -> Empty:
    before, path = kiosk.config, kiosk.config.path
    if path is None:
        raise EdgesigError("this daemon runs without a configuration file")
    given = {path: request.settings, path.with_name(WIRING): request.wiring}
    texts = {file: _checked(file, text) for file, text in given.items() if text is not None}
    after = load_config(path, before.flags, request.settings)
    for setting in ("key", "bundle"):
        if getattr(after, setting) != getattr(before, setting):
            raise EdgesigError(f"{path}: {setting} can be changed only on the kiosk itself")
    await kiosk.reload(after)
    try:
        for file, content in reversed(texts.items()):
            await asyncio.to_thread(_overwrite, file, content)
    except OSError:
        await kiosk.reload(before)
        raise
    await kiosk.store.note_admin(entry(call, "configure", reason=", ".join(file.name for file in texts)))
    return Empty()


def _text_of(path: Path) -> str | None:
    return path.read_text("utf-8-sig", "replace") if path.exists() else None


def _checked(path: Path, text: str) -> bytes:
    if len(text) > MAX_FILE_CHARACTERS:
        raise EdgesigError(f"{path}: over the limit of {MAX_FILE_CHARACTERS:,} characters")
    try:
        tomllib.loads(text)
        return text.encode()
    except (ValueError, RecursionError) as error:
        raise EdgesigError(f"{path}: not TOML in UTF-8: {error}") from None


def _overwrite(path: Path, content: bytes) -> None:
    """In place, since the daemon may write these files but not their folder."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as stream:
        stream.write(content)
        stream.truncate()
        os.fsync(stream)
