"""One client's connection, and the call that a handler sees."""

import asyncio
import select
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from edgesig.daemon.rpc.peers import Peer
from edgesig.daemon.rpc.upload import UploadBuffer
from edgesig.protocol.errors import ExpectedMore
from edgesig.protocol.messages import Message
from edgesig.protocol.varlink import Framer, Parameters, encode

SEND_SECONDS = 5


class Connection:
    def __init__(self, client: socket.socket) -> None:
        client.setblocking(False)
        self.socket = client
        self.peer = Peer.of(client)
        self.framer = Framer()
        self.message_bytes = 0  # of the message being answered
        self.in_call = False
        self.login: str | None = None  # as the client introduced itself
        self.has_opened_site = False  # as it has shown by `Authenticate`
        self.upload: UploadBuffer | None = None

    @property
    def held_bytes(self) -> int:
        return len(self.framer.buffer) + self.message_bytes

    async def receive(self) -> bool:
        """Reads what has come into `framer`. False once the client sends no more."""
        data = await asyncio.get_running_loop().sock_recv(self.socket, 1 << 16)
        self.framer.feed(data)
        return bool(data)

    async def send(self, message: Parameters) -> None:
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await asyncio.get_running_loop().sock_sendall(self.socket, encode(message))
        except OSError as error:  # also the time-out
            raise ConnectionAbortedError from error

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Cancels the running task if the client closes.

        End of file does not tell: socat and nc shut their sending half and then wait for the answer. An epoll
        that asks for no events reports only a full hang-up.
        """
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        with select.epoll() as hang_up:
            hang_up.register(self.socket, 0)
            loop.add_reader(hang_up, task.cancel)
            self.in_call = True
            try:
                yield
            finally:
                self.in_call = False
                loop.remove_reader(hang_up)

    def close(self) -> None:
        self.socket.close()
        if self.upload:
            self.upload.close()


@dataclass(frozen=True)
class Call:
    connection: Connection
    more: bool
    oneway: bool

    @property
    def peer(self) -> Peer:
        return self.connection.peer

    def require_more(self) -> None:
        if not self.more:
            raise ExpectedMore

    async def progress(self, reply: Message) -> None:
        """A reply before the last, for a caller that asked for `more`."""
        if self.more and not self.oneway:
            await self.connection.send({"parameters": reply, "continues": True})
