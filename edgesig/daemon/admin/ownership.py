"""Whose the kiosk is, who calls, and the settings that its site keeps for it."""

import asyncio

from edgesig.bundle.keys import SiteKey, parse_key
from edgesig.daemon.admin.common import entry, uninterrupted
from edgesig.daemon.door_files import present_files
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.errors import Code, EdgesigError
from edgesig.names import user_name
from edgesig.private import write_private
from edgesig.protocol.admin import Adopt, Adopted, Identify, Identity, Introduce, Settings, SettingsFiles
from edgesig.protocol.adoption import proof, unsealed
from edgesig.protocol.messages import Empty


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
        await kiosk.store.note_admin(entry(call, "adopt", outcome="refused", reason="it has an owner"))
        raise EdgesigError(
            f"this kiosk already has an owner, the site with the key {present.fingerprint}", Code.OWNED
        )
    if key != present:
        if kiosk.config.bundle:
            raise EdgesigError("this kiosk's settings name a bundle, which the new key would not open")
        await asyncio.to_thread(write_private, kiosk.bundles.adopted_key, key.to_text().encode())
        await kiosk.switch_to(await asyncio.to_thread(kiosk.bundles.load, kiosk.config))
        kiosk.announce()
    await kiosk.store.note_admin(entry(call, "adopt", reason=f"site {key.fingerprint}"))
    return Adopted(proof(content.decode(errors="replace")))


async def settings(kiosk: Kiosk, call: Call, request: Settings) -> SettingsFiles:
    files = present_files(kiosk.config)
    return SettingsFiles(files.settings, files.wiring)
