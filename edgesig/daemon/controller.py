"""The door controller as the daemon knows it: whether it is there, its faults, and the orders for it."""

import asyncio
import os
import time
from contextlib import suppress
from math import inf

from edgesig.errors import Code, EdgesigError
from edgesig.protocol.messages import Problem
from edgesig.protocol.verifier import AwaitOrders, Opening, Orders

POLL_SECONDS = 2
SILENCE_SECONDS = 5  # from one call to the next, after which the controller counts as stopped
ORDER_SECONDS = 3  # for which a ticket, and then an order, is good
STOPPED = "the door controller is not running, so nobody can enter; run: sudo edgesig doctor"


class Controller:
    def __init__(self) -> None:
        self.is_expected = False  # although no wiring lies beside the daemon's settings
        self._report: AwaitOrders | None = None
        self._due = (
            time.monotonic() + SILENCE_SECONDS
        )  # it needs a moment to find a daemon that has restarted
        self._ticket: Opening | None = None
        self._opening: Opening | None = None
        self._alarm_until = self._audible_until = -inf
        self._has_orders, self._has_reported = asyncio.Event(), asyncio.Event()

    @property
    def has_called(self) -> bool:
        return self._report is not None

    def faults(self, is_wired: bool) -> list[Problem]:
        if time.monotonic() < self._due:
            return self._report.faults if self._report else []
        return [Problem(Code.NO_CONTROLLER, STOPPED)] if is_wired or self.is_expected else []

    async def await_orders(self, report: AwaitOrders) -> Orders:
        self._report, self._due = report, time.monotonic() + SILENCE_SECONDS
        self._has_reported.set()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_orders.wait(), POLL_SECONDS)
        except asyncio.CancelledError:  # it has hung up
            self._due = -inf
            raise
        now = time.monotonic()
        orders = Orders(self._opening, now < self._alarm_until, now < self._audible_until)
        self._opening, self._alarm_until, self._audible_until = None, -inf, -inf
        self._has_orders.clear()
        return orders

    def sound_alarm(self, audible: bool) -> None:
        self._alarm_until = time.monotonic() + ORDER_SECONDS
        if audible:
            self._audible_until = self._alarm_until
        self._has_orders.set()

    def new_ticket(self) -> str:
        """It replaces any earlier one, so that two requests at once open the door only once."""
        self._ticket = Opening(os.urandom(12).hex(), time.monotonic() + ORDER_SECONDS)
        return self._ticket.ticket

    def redeem(self, ticket: str) -> Opening:
        """Uses up the ticket. Raises unless the controller could obey it now."""
        if self._ticket is None or self._ticket.ticket != ticket:
            raise EdgesigError("this request was made before, or another has taken its place")
        opening, self._ticket = self._ticket, None
        if time.monotonic() >= opening.deadline:
            raise EdgesigError("the request came too late")
        if self._report is None or time.monotonic() >= self._due:
            raise EdgesigError("no door controller is running", Code.NO_CONTROLLER)
        if self._report.never_opens:
            raise EdgesigError(self._report.never_opens)
        return opening

    async def open(self, opening: Opening) -> None:
        """Returns once the controller has released the lock."""
        self._opening = opening
        self._has_orders.set()
        try:
            async with asyncio.timeout_at(opening.deadline + POLL_SECONDS):
                while not (self._report and self._report.opened == opening.ticket):
                    self._has_reported.clear()
                    await self._has_reported.wait()
        except TimeoutError:
            raise EdgesigError("the door controller did not answer in time", Code.NO_CONTROLLER) from None
