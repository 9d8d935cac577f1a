"""A pen on this machine, read as the daemon reads its own, for enrolling without a daemon."""

import asyncio
from collections.abc import Iterator
from typing import Self

from edgesig.daemon.config import DEFAULT_TIMEOUT_SECONDS
from edgesig.daemon.pad.pad import Pad
from edgesig.daemon.pad.prompts import DEFAULT_LANGUAGE
from edgesig.errors import Code, EdgesigError
from edgesig.protocol.admin import Capture, Captured


class LocalPad:
    """Answers `Capture` as a daemon's client does."""

    def __init__(self, spec: str, language: str = DEFAULT_LANGUAGE) -> None:
        self._language = language
        self._pad = Pad(spec)
        self._runner = asyncio.Runner()
        self._runner.run(self._pad.open())
        if self._pad.pen is None:
            self._runner.close()
            raise EdgesigError(self._pad.problem, Code.NO_PEN)
        self.name, self.channels = self._pad.pen.name, self._pad.pen.channels

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pad.close()
        self._runner.close()

    def follow(self, request: Capture) -> Iterator[Captured]:
        with self._pad.lend(drawn=True, language=self._language) as capture:
            replies = capture.unjudged(
                DEFAULT_TIMEOUT_SECONDS if request.timeout is None else request.timeout
            )

            async def next_reply() -> Captured | None:
                return await anext(replies, None)

            while reply := self._runner.run(next_reply()):
                yield reply
