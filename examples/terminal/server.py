"""An example terminal: serves a page that takes signatures, and asks the daemon about them."""

import json
import math
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

from edgesig.daemon.config import load_config
from edgesig.errors import EdgesigError
from edgesig.names import user_name
from edgesig.protocol.client import Client
from edgesig.protocol.samples import ink_from_json
from edgesig.protocol.varlink import VERIFIER, VarlinkError
from edgesig.site.enrolments import reference_files
from edgesig.site.sitting import Mode, Sitting

MAX_BODY_BYTES = 1 << 20
FILES = {
    "/": ("index.html", "text/html"),
    "/terminal.css": ("terminal.css", "text/css"),
    "/terminal.js": ("terminal.js", "text/javascript"),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
MESSAGES = {
    "match": "Accepted.",
    "no_match": "Not accepted.",
    "retry": "Please sign again: {reason}.",
    "NotEnrolled": "{user} is not enrolled at this terminal.",
    "Locked": "Too many failures. Try again in {seconds} s.",
    "Busy": "Busy. Try again in a moment.",
    "PermissionDenied": "The daemon's `terminals` setting does not name this account.",
}

Json = dict[str, Any]


class Terminal:
    """The page's three calls. `step` in a reply is the next signature of an enrolment."""

    def __init__(self, socket: Path, people: Path | None) -> None:
        self.socket, self.people = socket, people
        self.sitting: Sitting | None = None

    def verify(self, user: str, samples: list[Json]) -> Json:
        try:
            with Client(self.socket, VERIFIER, patience=30) as daemon:
                reply = daemon.call("VerifyInk", user=user, samples=samples)
        except VarlinkError as error:
            if error.name not in MESSAGES:
                raise
            seconds = math.ceil(error.parameters.get("seconds") or 0)
            raise EdgesigError(MESSAGES[error.name].format(user=user, seconds=seconds)) from None
        # Take the payment here, and only if the state is "match".
        return {
            "state": reply["state"],
            "message": MESSAGES[reply["state"]].format(reason=reply.get("reason")),
        }

    def begin(self, user: str, samples: list[Json]) -> Json:
        self.sitting = None
        if self.people is None:
            raise EdgesigError("This terminal does not enrol; it was started without --people.")
        if reference_files(self.people, user):
            raise EdgesigError(f"{user} is enrolled already.")
        self.sitting = Sitting(self.people, user, Mode.NEW)
        return {"message": f"Enrolling {user}.", "step": self.sitting.step}

    def offer(self, user: str, samples: list[Json]) -> Json:
        sitting, self.sitting = self.sitting, None  # a fault ends it
        if sitting is None or sitting.user != user:
            raise EdgesigError("The enrolment has ended. Begin again.")
        remarks = sitting.offer(ink_from_json(samples))
        if sitting.saved_in:
            return {"state": "enrolled", "message": f"{user} is enrolled, and can sign from the next bundle."}
        self.sitting = sitting
        return {"message": " ".join(remarks), "step": sitting.step}


class Server(ThreadingHTTPServer):
    def __init__(self, port: int, terminal: Terminal) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.calls = {"/verify": terminal.verify, "/begin": terminal.begin, "/offer": terminal.offer}
        self.one_at_a_time = threading.Lock()
        self.host = f"127.0.0.1:{self.server_port}"
        self.secret = secrets.token_urlsafe()


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        if not self._is_ours():
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path not in FILES:
            self.send_error(HTTPStatus.NOT_FOUND)
        else:
            name, kind = FILES[self.path]
            self._send(Path(__file__).with_name(name).read_bytes(), kind)

    def do_POST(self) -> None:
        secret = self.headers.get("X-Secret", "").encode()
        if not (self._is_ours() and secrets.compare_digest(secret, self.server.secret.encode())):
            return self.send_error(HTTPStatus.FORBIDDEN)
        if self.path not in self.server.calls:
            return self.send_error(HTTPStatus.NOT_FOUND)
        try:
            user, samples = self._request()
            with self.server.one_at_a_time:
                reply = self.server.calls[self.path](user, samples)
        except (EdgesigError, OSError) as error:
            reply = {"state": "error", "message": str(error)}
        self._send(json.dumps(reply).encode(), "application/json")

    def log_message(self, format: str, *arguments: Any) -> None:
        """The daemon keeps the log."""

    def _is_ours(self) -> bool:
        """Another site can point its own name at 127.0.0.1, but the browser then sends that name."""
        origin = f"http://{self.server.host}"
        return self.headers["Host"] == self.server.host and self.headers.get("Origin", origin) == origin

    def _request(self) -> tuple[str, list[Json]]:
        try:
            if not 0 <= (length := int(self.headers.get("Content-Length", ""))) <= MAX_BODY_BYTES:
                raise EdgesigError("That is too much ink for a signature.")
            request = json.loads(self.rfile.read(length))
            json.dumps(request, allow_nan=False)  # Python reads NaN, which is not JSON
            return user_name(request["user"]), list(request["samples"])
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
            raise EdgesigError("The request needs a user and samples, in JSON.") from None

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in (HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


@click.command()
@click.option("--people", metavar="DIR", type=Path, help="The enrolment folder. Without it, only verify.")
@click.option("--socket", metavar="PATH", type=Path, help="The daemon's socket.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free port.")
def main(people: Path | None, socket: Path | None, port: int) -> None:
    """Serve the example terminal to a browser on this machine."""
    try:
        server = Server(port, Terminal(socket or load_config(None).socket, people))
    except (EdgesigError, OSError) as error:
        raise click.ClickException(str(error)) from None
    with server:
        click.echo(f"Open http://{server.host}/#{server.secret}")
        server.serve_forever()


if __name__ == "__main__":
    main()
