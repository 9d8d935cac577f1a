"""`edgesig verify`."""

import json
import math
from pathlib import Path

import click

from edgesig.cli.admin import json_option, socket_option
from edgesig.cli.output import FAULT, printable
from edgesig.daemon.config import MAX_TIMEOUT_SECONDS, load_config
from edgesig.errors import EdgesigError
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import VERIFIER, Parameters, VarlinkError

EXIT_CODES = {"match": 0, "no_match": 1}


@click.command()
@click.argument("user")
@click.option(
    "--timeout", type=click.FloatRange(0, MAX_TIMEOUT_SECONDS), help="Seconds to wait for the first ink."
)
@socket_option
@json_option
@click.pass_context
def command(ctx: click.Context, user: str, timeout: float | None, socket: Path | None, as_json: bool) -> None:
    """Ask USER, a name or a badge, for a signature.

    Exits with 0 on a match, 1 on no match, 2 on wrong usage and 3 on anything else.
    """
    if timeout is not None and math.isnan(timeout):
        raise click.BadParameter("nan is not a number of seconds", param_hint="--timeout")
    try:
        reply = ask(socket or load_config(None).socket, user, timeout, prompt=not as_json)
    except EdgesigError as error:
        reason = explain(error, user)
        if as_json:
            details = {"error": error.name, **error.parameters} if isinstance(error, VarlinkError) else {}
            click.echo(json.dumps({"state": "error", **details, "reason": reason}))
        raise EdgesigError(reason) from None
    state, reason = reply["state"], reply.get("reason", "")
    if as_json:
        click.echo(json.dumps({"state": state, "reason": reason or None}))
    else:
        click.echo(printable(f"{state}: {reason}" if reason else state))
    ctx.exit(EXIT_CODES.get(state, FAULT))


def ask(socket: Path, user: str, timeout: float | None, prompt: bool) -> Parameters:
    with Client(socket, VERIFIER) as daemon:
        for reply in daemon.stream("Verify", user=user, timeout=timeout):
            if "state" not in reply:
                raise EdgesigError(f"{socket}: the answer is not edgesig's")
            if prompt and reply["state"] == "ready":
                click.echo("Sign now.", err=True)
    return reply


def explain(error: EdgesigError, user: str) -> str:
    if not isinstance(error, VarlinkError):
        return str(error)
    match error.name:
        case "NotEnrolled":
            return f"{user}: not enrolled at this door, or revoked"
        case "Locked":
            return f"{user}: too many failures; try again in {math.ceil(error.parameters['seconds'])} s"
        case "Busy":
            return "busy: someone else is signing"
        case "PermissionDenied":
            return "permission denied: the daemon's `callers` setting does not name this user"
        case "InterfaceNotFound":
            return "this is not the verifier's socket"
    return str(error)
