"""The right to enrol at a counter: to sync with the door's own site, and only while that site is open."""

from hmac import compare_digest
from typing import Any

from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.errors import Code, EdgesigError
from edgesig.protocol import admin
from edgesig.protocol.adoption import enrollers_proof
from edgesig.protocol.messages import Empty, Method

GREETING = (admin.Introduce, admin.Authenticate)
SYNC = (
    admin.Status,
    admin.Withdrawals,
    admin.Withdraw,
    admin.SetDate,
    admin.Settings,
    admin.Log,
    admin.Records,
    admin.Remember,
    admin.People,
    admin.Upload,
    admin.Install,
    admin.Narrow,
)


def may_call(call: Call, request: Method[Any]) -> bool:
    return isinstance(request, GREETING) or (call.connection.has_opened_site and isinstance(request, SYNC))


async def authenticate(kiosk: Kiosk, call: Call, request: admin.Authenticate) -> Empty:
    key = kiosk.in_service.key
    if not (key and compare_digest(request.proof.encode(errors="replace"), enrollers_proof(key).encode())):
        raise EdgesigError("this kiosk is not that door of that site; run `edgesig adopt`", Code.WRONG_KEY)
    call.connection.has_opened_site = True
    return Empty()
