"""A Flask application with the shared look and guards, served on this machine only."""

import logging
import mimetypes
import os
import secrets
import socket

from flask import Blueprint, Flask, request
from waitress import create_server

from edgesig.errors import EdgesigError
from edgesig.web.guards import HOST, add_headers, refuse_other_sites, require_secret

MAX_BODY_BYTES = 2 << 20
SYSTEMDS_FIRST_SOCKET = 3
THREADS = 16  # a page that waits for news holds one
# Windows takes these from its registry, where they may be text/plain, and a browser then refuses the file.
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def new_app(package: str) -> Flask:
    """With the package's own templates/ and static/, and the shared ones as the blueprint `shared`."""
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = Flask(package)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.register_blueprint(
        Blueprint(
            "shared", __name__, static_folder="static", static_url_path="/shared", template_folder="templates"
        )
    )
    app.before_request(refuse_other_sites)
    app.after_request(add_headers)
    return app


def caller_has_gone() -> bool:
    gone = request.environ.get("waitress.client_disconnected")
    return bool(gone and gone())


def listen(port: int) -> socket.socket:
    """On the socket that systemd has passed, or else on `port`, where 0 is any free one."""
    if os.environ.get("LISTEN_PID") == str(os.getpid()):
        return socket.socket(fileno=SYSTEMDS_FIRST_SOCKET)
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise EdgesigError(f"{HOST}:{port}: {cause}; choose another port with --port") from None


class WebServer:
    """Listens from the moment that it is made."""

    def __init__(self, app: Flask, port: int, prefix: str = "") -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._server = create_server(
            app,
            sockets=[listen(port)],
            url_prefix=prefix,
            threads=THREADS,
            ident="edgesig",
            max_request_body_size=2 * MAX_BODY_BYTES,
            inbuf_overflow=2 * MAX_BODY_BYTES,  # or ink would go through a temporary file
            channel_request_lookahead=1,  # for caller_has_gone
        )
        self.address = f"http://{HOST}:{self._server.effective_port}/"

    def run(self) -> None:
        """Until Ctrl-C."""
        self._server.run()


class PrivateServer(WebServer):
    """Answers only a browser that has opened `address`, whose secret is new at each start."""

    def __init__(self, app: Flask, port: int) -> None:
        secret = secrets.token_urlsafe()
        require_secret(app, secret)
        # Browsers send a cookie to every port of a host, so it is tied to a path that others cannot guess.
        super().__init__(app, port, prefix=f"/{secrets.token_urlsafe(9)}")
        self.address += f"?secret={secret}"
