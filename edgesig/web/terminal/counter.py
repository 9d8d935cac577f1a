"""One counter: one transaction or enrolment at a time, whichever page or till asks."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import NamedTuple

from edgesig.protocol.verifier import Answer, Sample, State
from edgesig.web.terminal.addresses import Role
from edgesig.web.terminal.applicants import Applicant
from edgesig.web.terminal.enrolment import CounterEnrolment, SiteLocation
from edgesig.web.terminal.refusal import CounterError
from edgesig.web.terminal.transactions import Book, Order, Transaction, TransactionStatus, new_token
from edgesig.web.terminal.verifier import NOT_ENROLLED, Lookup, Obstacle, VerifierClient

MAX_FAILURES = 3
TRANSACTION_SECONDS = 120  # with nobody at the screen
ENROLMENT_SECONDS = 300
VERDICT_SECONDS = 6
SECOND_READ_SECONDS = 2  # a badge that is still near its reader after a match
REMARK_SECONDS = 60
WATCHED_SECONDS = 15


class ShownVerdict(NamedTuple):
    key: str  # names its phrase
    name: str


class Counter:
    """Each signature belongs to one `turn`, so that ink from a stale page, or sent twice, counts for nothing.

    Hold `changed` to read the state.
    """

    def __init__(self, verifier: VerifierClient, book: Book, site: SiteLocation) -> None:
        self.verifier, self.book, self.site = verifier, book, site
        self.changed = threading.Condition()
        self.run, self.version, self.turn = new_token(), 0, new_token()
        self.job: Transaction | CounterEnrolment | None = None
        self.work: str | None = None  # what the daemon or the site is doing; nothing may change meanwhile
        self.problem: Obstacle | None = None
        self.verdict: ShownVerdict | None = None
        self.remark = ""  # for staff
        self.unknown_claim = ""  # the name or badge that was just found not enrolled, for staff to enrol
        self.watched_at = self._turned_at = self._attended_at = time.monotonic()
        if book.transactions:
            with self.changed:
                self._resume(book.transactions[-1])

    @property
    def is_replaceable(self) -> bool:
        """Whether the screen has a person, but nothing for them to sign for."""
        return isinstance(self.job, Transaction) and self.job.is_bare

    def begin(self, order: Order, source: Role) -> Transaction:
        found = self.verifier.check(order.user)
        transaction = Transaction(order, source, name=found.name, person=found.person)
        with self.changed:
            if source is Role.TILL:
                self.changed.wait_for(lambda: not (self.work and self.is_replaceable))
            if repeated := self._read_again(transaction) or self._ordered_again(transaction):
                return repeated
            self._make_room()
            self.job = transaction
            self.book.transactions.append(transaction)
            self._next_turn()
            self._meet(found.problem)
            return transaction

    def begin_enrolment(self, applicant: Applicant) -> None:
        with self.changed:
            self._make_room()
            with self._working("checking"):
                enrolment = CounterEnrolment(self.site, applicant)
            self.job = enrolment
            self._next_turn()

    def sign(self, turn: str, samples: list[Sample]) -> None:
        with self.changed:
            self.changed.wait_for(lambda: not self.work)
            if turn != self.turn:
                return
            if isinstance(self.job, Transaction):
                self._judge(self.job, samples)
            elif self.job and self.job.consented:
                self._offer(self.job, samples)

    def attend(self, turn: str) -> None:
        with self.changed:
            if turn == self.turn:
                self._attended_at = time.monotonic()
                if self.verdict:
                    self.verdict = None
                    self._announce()

    def consent(self, turn: str) -> None:
        with self.changed:
            if enrolment := self._enrolment(turn):
                enrolment.consented = True
                self._next_turn()

    def redo(self, turn: str) -> None:
        with self.changed:
            if enrolment := self._enrolment(turn):
                enrolment.start_again()
                self._next_turn()

    def decline(self, turn: str) -> None:
        with self.changed:
            if self._enrolment(turn):
                self.cancel(turn)

    def cancel(self, turn: str) -> None:
        with self.changed:
            if self.work:
                raise CounterError("busy")
            if turn == self.turn:
                self._end(TransactionStatus.CANCELLED)

    def collect(self, transaction: Transaction) -> list[Sample] | None:
        """Lets the till have a result once. Gives the ink of a match."""
        with self.changed:
            if transaction.collected:
                raise CounterError("collected", HTTPStatus.GONE)
            transaction.collected = True
            self.book.save()
            return self.book.inks.pop(transaction.id, None)

    def tick(self) -> None:
        """Every second or so: ends what was abandoned, and learns how the daemon is."""
        with self.changed:
            if self.work:
                return
            self._expire()
            job, turn = self.job, self.turn
        if isinstance(job, CounterEnrolment) or not (
            job or time.monotonic() - self.watched_at < WATCHED_SECONDS
        ):
            return
        found = self.verifier.check(job.order.user if job else None)
        with self.changed:
            if turn == self.turn and not self.work:
                self._identify(found)
                self._meet(found.problem)

    def _identify(self, found: Lookup) -> None:
        job = self.job
        if (
            isinstance(job, Transaction)
            and found.name
            and (job.name, job.person) != (found.name, found.person)
        ):
            job.name, job.person = found.name, found.person
            self._announce()

    def _judge(self, transaction: Transaction, samples: list[Sample]) -> None:
        order, problem = transaction.order, None
        with self._working("checking"):
            answer = self.verifier.judge(order, samples, self.turn)
            if isinstance(answer, Answer) and answer.state is not State.MATCH:
                problem = self.verifier.check(order.user).problem  # that may have been one failure too many
        if isinstance(answer, Obstacle):
            self._next_turn(ShownVerdict("unchecked", transaction.public_name))
            return self._meet(answer)
        transaction.attempt = answer.attempt
        if answer.state is State.MATCH:
            transaction.user, transaction.person = answer.user, answer.person
            transaction.receipt = answer.receipt
            if transaction.source is Role.TILL:
                self.book.inks[transaction.id] = samples
            self.problem = None
            return self._end(TransactionStatus.MATCH, self._accepted(transaction))
        transaction.failures += answer.state is State.NO_MATCH
        if transaction.failures == MAX_FAILURES:
            return self._end(TransactionStatus.NO_MATCH, ShownVerdict("refused", transaction.public_name))
        self._next_turn(
            None if problem else ShownVerdict(answer.state, transaction.public_name), answer.reason or ""
        )
        self._meet(problem)

    def _accepted(self, transaction: Transaction) -> ShownVerdict:
        """Where a till gives the orders, a signature without one must not look like a completed order."""
        lacks_order = transaction.is_bare and any(each.source is Role.TILL for each in self.book.transactions)
        return ShownVerdict("match_without_order" if lacks_order else "match", transaction.public_name)

    def _offer(self, enrolment: CounterEnrolment, samples: list[Sample]) -> None:
        with self._working("checking"):
            feedback = enrolment.add_signature(samples)
        if enrolment.session.passed:
            with self._working("saving"):
                feedback = enrolment.save()
        if feedback.ends:
            self.job = None
        self._next_turn(ShownVerdict(feedback.key, enrolment.name) if feedback.key else None, feedback.remark)

    def _meet(self, problem: Obstacle | None) -> None:
        if problem == NOT_ENROLLED and isinstance(self.job, Transaction):
            claim, self.problem = self.job.order.user, None
            self._end(TransactionStatus.NOT_ENROLLED, ShownVerdict("not_enrolled", ""))
            self.unknown_claim = claim
        elif problem != self.problem:
            self.problem = problem
            self._announce()

    def _expire(self) -> None:
        now = time.monotonic()
        if now - self._attended_at > (
            ENROLMENT_SECONDS if self._enrolment(self.turn) else TRANSACTION_SECONDS
        ):
            self._end(TransactionStatus.TIMEOUT, ShownVerdict("timeout", ""))
        before = self.verdict, self.remark, self.unknown_claim
        if now - self._turned_at > VERDICT_SECONDS:
            self.verdict = None
        if now - self._turned_at > REMARK_SECONDS:
            self.remark = self.unknown_claim = ""
        if self.book.prune() or before != (self.verdict, self.remark, self.unknown_claim):
            self._announce()

    def _end(self, status: TransactionStatus, verdict: ShownVerdict | None = None) -> None:
        job, self.job = self.job, None
        if isinstance(job, Transaction):
            job.status, job.time = status, time.time()
            self.book.save()
        if job:
            self._next_turn(verdict)

    def _next_turn(self, verdict: ShownVerdict | None = None, remark: str = "") -> None:
        self.turn, self.verdict, self.remark = new_token(), verdict, remark
        self.unknown_claim = ""
        self._turned_at = self._attended_at = time.monotonic()
        if isinstance(self.job, Transaction):
            self.job.turn, self.job.time = self.turn, time.time()
            self.book.save()
        elif self.job or (self.problem and self.problem.is_lock):
            self.problem = None  # enrolling needs no daemon, and a lock was the last person's
        self._announce()

    def _resume(self, last: Transaction) -> None:
        age = abs(time.time() - last.time)
        if last.status is TransactionStatus.WAITING:
            self.job, self.turn = last, last.turn
            self._attended_at -= age
            self._expire()
        elif last.user and age < VERDICT_SECONDS:
            self.verdict = self._accepted(last)

    def _read_again(self, new: Transaction) -> Transaction | None:
        """A second read of the same person's badge disturbs neither their signature nor its acceptance."""
        last = self.book.transactions[-1] if self.book.transactions else None
        if not (last and new.is_bare and last.is_for_same_person(new)):
            return None
        if last is self.job:
            self._attended_at = time.monotonic()
            return last
        is_on_show = last.status is TransactionStatus.MATCH and self.verdict and not self.job
        return last if is_on_show and abs(time.time() - last.time) < SECOND_READ_SECONDS else None

    def _ordered_again(self, new: Transaction) -> Transaction | None:
        """A till that has lost a reply asks again, and nobody must sign twice for that."""
        order = new.order
        for each in reversed(self.book.transactions if new.source is Role.TILL else []):
            is_same = (each.order.reference, each.order.text) == (order.reference, order.text)
            if each.is_owed and is_same and each.is_for_same_person(new):
                reusable = each.status is TransactionStatus.WAITING or (each.receipt and order.reference)
                return each if reusable else None
        return None

    def _enrolment(self, turn: str) -> CounterEnrolment | None:
        return (
            self.job
            if isinstance(self.job, CounterEnrolment) and turn == self.turn and not self.work
            else None
        )

    def _make_room(self) -> None:
        if self.is_replaceable:
            self.cancel(self.turn)
        if self.job or self.work:
            raise CounterError("busy")

    @contextmanager
    def _working(self, work: str) -> Iterator[None]:
        """Lets go of the lock, so that pages can see what is going on."""
        self.work = work
        self._announce()
        self.changed.release()
        try:
            yield
        finally:
            self.changed.acquire()
            self.work = None
            self._announce()

    def _announce(self) -> None:
        self.version += 1
        self.changed.notify_all()
