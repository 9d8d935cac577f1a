"""Keeps other web sites, and other accounts on this machine, out of a local page."""

import hmac
from http import HTTPStatus

from flask import Flask, Response, abort, request

HOST = "127.0.0.1"
COOKIE = "edgesig"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, our own forms would send "Origin: null"
    "X-Content-Type-Options": "nosniff",
}


def refuse_other_sites() -> None:
    """Another site can point its own name at 127.0.0.1, but the browser then sends that name."""
    port = request.environ["SERVER_PORT"]
    host = HOST if port == "80" else f"{HOST}:{port}"
    origin = f"http://{host}"
    if request.headers.get("Host") != host or request.headers.get("Origin", origin) != origin:
        abort(HTTPStatus.FORBIDDEN, f"This page answers only itself, at {origin}.")


def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response


def is_secret(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(), secret.encode())


def require_secret(app: Flask, secret: str) -> None:
    """Every request needs `?secret=`, or the cookie that the first such request sets."""

    @app.before_request
    def check() -> Response | None:
        if any(
            is_secret(given, secret) for given in (request.args.get("secret"), request.cookies.get(COOKIE))
        ):
            return None
        # Not a template: its links would give away the cookie's path.
        advice = "Open the address that edgesig printed when it started. It is new at each start."
        return Response(advice, HTTPStatus.FORBIDDEN, mimetype="text/plain")

    @app.after_request
    def remember(response: Response) -> Response:
        if is_secret(request.args.get("secret"), secret):
            response.set_cookie(
                COOKIE, secret, path=f"{request.script_root}/", httponly=True, samesite="Strict"
            )
        return response
