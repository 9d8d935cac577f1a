"""io.edgesig.Admin: what the owner calls. `Revoke` is handled by the function `revoke`, and so on."""

import asyncio
from typing import Any

from edgesig.daemon import heap
from edgesig.daemon.admin import access, enrollers, health, installing, opening, ownership, records, templates
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.rpc.server import handler_name
from edgesig.errors import EdgesigError
from edgesig.protocol.errors import Failed, PermissionDenied, VarlinkError
from edgesig.protocol.messages import Message, Method
from firmware_io.errors import PenError

HANDLERS = {
    name: member
    for module in (access, enrollers, health, installing, opening, ownership, records, templates)
    for name, member in vars(module).items()
    if asyncio.iscoroutinefunction(member) and member.__module__ == module.__name__
}


async def handle(kiosk: Kiosk, call: Call, request: Method[Any]) -> Message:
    if not (kiosk.is_admin(call.peer) or enrollers.may_call(call, request)):
        raise PermissionDenied
    try:
        reply: Message = await HANDLERS[handler_name(type(request))](kiosk, call, request)
    except (VarlinkError, ConnectionError):
        raise
    except EdgesigError as error:
        raise Failed(str(error), error.code) from None
    except PenError as error:
        raise Failed(str(error)) from None
    except OSError as error:
        raise Failed(f"{error.filename or 'the state folder'}: {error.strerror}") from None
    finally:
        heap.trim()  # or what a sync has freed would add to the next signature's peak
    return reply
