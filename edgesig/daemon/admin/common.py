"""What the handlers share."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state.audit import Entry, iso_time
from edgesig.protocol import admin

Request = TypeVar("Request")
Reply = TypeVar("Reply")


def uninterrupted(
    handler: Callable[[Kiosk, Call, Request], Awaitable[Reply]],
) -> Callable[[Kiosk, Call, Request], Coroutine[Any, Any, Reply]]:
    """Changes are made one at a time, and finished even if the caller hangs up."""

    async def in_order(kiosk: Kiosk, call: Call, request: Request) -> Reply:
        async with kiosk.changing:
            return await handler(kiosk, call, request)

    @functools.wraps(handler)
    async def shielded(kiosk: Kiosk, call: Call, request: Request) -> Reply:
        return await asyncio.shield(in_order(kiosk, call, request))

    return shielded


def entry(
    call: Call,
    action: str,
    user: str | None = None,
    person: str | None = None,
    *,
    outcome: str = "done",
    reason: str | None = None,
) -> Entry:
    peer = call.connection.login or call.peer.name
    reason = reason and reason.encode(errors="replace").decode()  # a caller may send bytes that are not text
    return Entry(iso_time(), peer, action, user, outcome, reason, person=person)


def described(policy: InstalledPolicy) -> admin.Bundle:
    recipe, settings = policy.recipe, policy.settings
    return admin.Bundle(
        str(policy.path),
        policy.sequence,
        policy.door,
        recipe.method,
        policy.user_count,
        recipe.security,
        settings.published,
        settings.learning and recipe.learns,
        list(settings.doors),
        policy.rules_digest,
    )
