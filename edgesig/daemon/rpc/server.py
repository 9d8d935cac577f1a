"""A Varlink server whose memory is bounded, and on which no client can hold up another."""

import asyncio
import logging
import re
import socket
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import Any

from edgesig import __version__
from edgesig.daemon.rpc.connection import Call, Connection
from edgesig.daemon.rpc.peers import Peer
from edgesig.daemon.rpc.rate import RateLimit
from edgesig.protocol import service
from edgesig.protocol.errors import Busy, InterfaceNotFound, PermissionDenied, VarlinkError
from edgesig.protocol.interface import Interface
from edgesig.protocol.messages import Message, Method
from edgesig.protocol.varlink import MAX_MESSAGE_BYTES, Envelope, Parameters, parse_call

Handler = Callable[[Call, Any], Awaitable[Message]]  # takes the request, and gives the last reply

MAX_CONNECTIONS = 64
MAX_BUFFERED_BYTES = 2 * MAX_MESSAGE_BYTES  # unanswered messages of all connections together
PENALTY_SECONDS = 0.25

log = logging.getLogger(__name__)


def handler_name(method: type[Method[Any]]) -> str:
    """`VerifyInk` is handled by `verify_ink`."""
    return re.sub("(?<=.)(?=[A-Z])", "_", method.__name__).lower()


class VarlinkServer:
    """Serves one interface. `trusts` limits who may call, in place of the limit on the call rate.

    The methods in `asides` share a rate of their own, so that they never hold up the others.
    """

    def __init__(
        self,
        listener: socket.socket,
        interface: Interface,
        handle: Handler,
        trusts: Callable[[Peer], bool] | None = None,
        asides: Collection[str] = (),
    ) -> None:
        self.listener = listener
        self.handle, self.trusts, self.asides = handle, trusts, asides
        self.interfaces = {each.name: each for each in (Interface(service), interface)}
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
        envelope = parse_call(message)
        try:
            reply: Parameters = {"parameters": await self._dispatch(connection, envelope)}
        except VarlinkError as error:
            reply = self._refusal(error)
        if not envelope.oneway:
            await connection.send(reply)

    async def _dispatch(self, connection: Connection, envelope: Envelope) -> Message:
        if self.trusts:
            if not self.trusts(connection.peer):
                raise PermissionDenied
        elif not self.rate.allows((connection.peer, envelope.method in self.asides), time.monotonic()):
            await asyncio.sleep(PENALTY_SECONDS)
            raise Busy
        request = self._interface(envelope.interface).request(envelope.method, envelope.parameters)
        envelope.parameters.clear()  # they may be megabytes
        if isinstance(request, service.GetInfo):
            return service.Info("edgesig", "edgesig", __version__, "", list(self.interfaces))
        if isinstance(request, service.GetInterfaceDescription):
            return service.Description(self._interface(request.name).description)
        with connection.calling():
            return await self.handle(Call(connection, envelope.more, envelope.oneway), request)

    def _interface(self, name: str) -> Interface:
        if name not in self.interfaces:
            raise InterfaceNotFound(name)
        return self.interfaces[name]

    def _refusal(self, error: VarlinkError) -> Parameters:
        (name,) = (name for name, interface in self.interfaces.items() if type(error) in interface.errors)
        return {"error": f"{name}.{error.name}", "parameters": error.parameters}
