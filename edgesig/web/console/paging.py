"""One page of a long list, as the address asks for it."""

import math
from urllib.parse import urlencode

from flask import request, url_for

ROWS = 50


class Page:
    def __init__(self, total: int) -> None:
        self.total = total
        self.count = max(math.ceil(total / ROWS), 1)
        self.number = min(max(request.args.get("page", 1, type=int), 1), self.count)
        self.offset = (self.number - 1) * ROWS
        self.end = min(self.offset + ROWS, total)

    def url(self, number: int) -> str:
        query = {name: value for name, value in request.args.items() if name not in ("secret", "job")}
        return f"{url_for(str(request.endpoint))}?{urlencode(query | {'page': number})}"
