"""A Varlink server whose memory is bounded, and on which no client can hold up another."""

import asyncio
import logging
import socket
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from edgesig.daemon.rpc.connection import Call, Connection
from edgesig.daemon.rpc.peers import Peer
from edgesig.daemon.rpc.rate import RateLimit
from edgesig.protocol.interface import Interface
from edgesig.protocol.varlink import MAX_MESSAGE_BYTES, SERVICE, Parameters, VarlinkError, parse_request

MAX_CONNECTIONS = 64
MAX_BUFFERED_BYTES = 2 * MAX_MESSAGE_BYTES  # unanswered messages of all connections together
PENALTY_SECONDS = 0.25

log = logging.getLogger(__name__)


def version() -> str:
    from importlib import metadata  # takes 1.5 MB, which a daemon that nobody asks can spare

    return metadata.version("edgesig")


class Server:
    """Serves one interface. `owner_only` takes the place of the limit on the call rate."""

    def __init__(self, listener: socket.socket, interface: Interface, owner_only: bool = False) -> None:
        self.listener = listener
        self.owner_only = owner_only
        service = Interface(SERVICE, {"GetInfo": self._info, "GetInterfaceDescription": self._description})
        self.interfaces = {SERVICE: service, interface.name: interface}
        self.connections: dict[Connection, asyncio.Task[None]] = {}  # the longest silent comes first
        self.rate = RateLimit()

    async def run(self) -> None:
        self.listener.setblocking(False)
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    client, _ = await asyncio.get_running_loop().sock_accept(self.listener)
                except OSError as error:
                    log.warning("cannot accept a connection: %s", error.strerror)
                    await asyncio.sleep(1)
                    continue
                connection = Connection(client)
                self.connections[connection] = tasks.create_task(self._converse(connection))
                await asyncio.sleep(0)
                if len(self.connections) > MAX_CONNECTIONS:
                    self._drop_greediest(lambda connection: 1)

    def _drop_greediest(self, cost: Callable[[Connection], int]) -> None:
        """A newcomer always finds room, at the cost of the user, and then the process, that holds most."""
        held: Counter[int | Peer] = Counter()
        for connection in self.connections:
            held[connection.peer.uid] += cost(connection)
            held[connection.peer] += cost(connection)
        greediest = max(
            self.connections, key=lambda c: (held[c.peer.uid], held[c.peer], cost(c), not c.in_call)
        )
        self.connections.pop(greediest).cancel()

    async def _converse(self, connection: Connection) -> None:
        try:
            with suppress(ConnectionError):
                try:
                    await self._answer_calls(connection)
                except VarlinkError as error:  # the stream itself is at fault
                    await connection.send(self._refusal(error))
        except Exception:
            log.exception("a call failed")
        finally:
            self.connections.pop(connection, None)
            connection.close()

    async def _answer_calls(self, connection: Connection) -> None:
        while True:
            await asyncio.sleep(0)  # reads and sends that need not wait would never let others in
            if (message := connection.framer.next_message()) is not None:
                self.connections[connection] = self.connections.pop(connection)
                connection.message_bytes = len(message)
                await self._answer(connection, message)
                connection.message_bytes = 0
            elif not await connection.receive():
                return
            elif sum(other.held_bytes for other in self.connections) > MAX_BUFFERED_BYTES:
                self._drop_greediest(lambda other: other.held_bytes)

    async def _answer(self, connection: Connection, message: bytes) -> None:
        if not self.owner_only and not self.rate.allows(connection.peer, time.monotonic()):
            await asyncio.sleep(PENALTY_SECONDS)
            if not parse_request(message).oneway:
                await connection.send(self._refusal(VarlinkError("Busy")))
            return
        call = Call(connection, parse_request(message))
        try:
            reply: Parameters = {"parameters": await self._dispatch(call)}
        except VarlinkError as error:
            reply = self._refusal(error)
        if not call.request.oneway:
            await connection.send(reply)

    async def _dispatch(self, call: Call) -> Parameters:
        request = call.request
        if self.owner_only and not call.peer.is_owner:
            raise VarlinkError("PermissionDenied")
        interface = self._interface(request.interface)
        arguments = interface.arguments(request.method, request.parameters)
        with call.connection.calling():
            return await interface.handlers[request.method](call, **arguments)

    def _interface(self, name: str) -> Interface:
        if name not in self.interfaces:
            raise VarlinkError("InterfaceNotFound", interface=name)
        return self.interfaces[name]

    def _refusal(self, error: VarlinkError) -> Parameters:
        (name,) = filter(None, (interface.qualified(error) for interface in self.interfaces.values()))
        return {"error": name, "parameters": error.parameters}

    async def _info(self, call: Call) -> Parameters:
        names = list(self.interfaces)
        return {
            "vendor": "edgesig",
            "product": "edgesig",
            "version": version(),
            "url": "",
            "interfaces": names,
        }

    async def _description(self, call: Call, interface: str) -> Parameters:
        return {"description": self._interface(interface).description}
