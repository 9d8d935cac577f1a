"""The till's API: start a transaction, collect its result once, or cancel it."""

from http import HTTPStatus

from flask import Blueprint, Response, request

from edgesig.web.serving import caller_has_gone
from edgesig.web.terminal.addresses import Addresses, Role
from edgesig.web.terminal.calls import body, caller, reply, wait_for
from edgesig.web.terminal.counter import Counter
from edgesig.web.terminal.refusal import CounterError
from edgesig.web.terminal.transactions import Order, Transaction, TransactionStatus

WAIT_SECONDS = 25.0


def till_api(counter: Counter, addresses: Addresses) -> Blueprint:
    api = Blueprint("till", __name__, url_prefix="/till/transactions")

    @api.before_request
    def admit() -> None:
        caller(addresses, Role.TILL)

    def find(id: str) -> Transaction:
        transaction = counter.book.find(id)
        if transaction is None or transaction.source is not Role.TILL:
            raise CounterError("unknown", HTTPStatus.NOT_FOUND)
        return transaction

    def pending(transaction: Transaction) -> dict[str, object]:
        problem = counter.problem if transaction is counter.job else None
        return {
            "id": transaction.id,
            "problem": problem and ("locked" if problem.is_lock else problem.key),
            "seconds": problem and problem.seconds,
        }

    @api.post("")
    def begin() -> Response:
        transaction = counter.begin(body(Order), Role.TILL)
        with counter.changed:
            return reply(pending(transaction), HTTPStatus.CREATED)

    @api.post("/<id>/result")
    def result(id: str) -> Response:
        seconds = min(request.args.get("wait", WAIT_SECONDS, float), WAIT_SECONDS)
        with counter.changed:
            transaction = find(id)
            wait_for(counter, lambda: transaction.status is not TransactionStatus.WAITING, seconds)
            if transaction.status is TransactionStatus.WAITING or caller_has_gone():
                return reply(pending(transaction) | {"state": TransactionStatus.WAITING})
            ink = counter.collect(transaction)
        return reply(
            {
                "id": id,
                "state": transaction.status,
                "reference": transaction.order.reference,
                "attempt": transaction.attempt,
                "user": transaction.user,
                "person": transaction.person if transaction.user else None,
                "receipt": transaction.receipt,
                "ink": ink,
            }
        )

    @api.delete("/<id>")
    def cancel(id: str) -> Response:
        with counter.changed:
            transaction = find(id)
            counter.changed.wait_for(lambda: not (counter.work and transaction is counter.job))
            if transaction is counter.job:
                counter.cancel(counter.turn)
            if transaction.status is TransactionStatus.MATCH:
                raise CounterError("signed")
        return Response(status=HTTPStatus.NO_CONTENT)

    return api
