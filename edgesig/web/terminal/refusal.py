"""A request that the terminal turns down."""

from http import HTTPStatus


class CounterError(Exception):
    """`key` is the till's error, and names the phrase that a page shows. `details` fill its blanks."""

    def __init__(self, key: str, status: HTTPStatus = HTTPStatus.CONFLICT, **details: str) -> None:
        super().__init__(key)
        self.key, self.status, self.details = key, status, details
