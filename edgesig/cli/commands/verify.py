"""`edgesig verify`."""

import json
import math
from pathlib import Path

import click
import msgspec

from edgesig.cli.admin import json_option, socket_option
from edgesig.cli.output import FAULT, printable
from edgesig.daemon.config import load_config
from edgesig.errors import EdgesigError
from edgesig.protocol import errors
from edgesig.protocol.client import Client
from edgesig.protocol.errors import VarlinkError
from edgesig.protocol.verifier import MAX_TIMEOUT_SECONDS, Answer, State, Verify

EXIT_CODES = {State.MATCH: 0, State.NO_MATCH: 1}


@click.command()
@click.argument("user")
@click.option(
    "--timeout", type=click.FloatRange(0, MAX_TIMEOUT_SECONDS), help="Seconds to wait for the first ink."
)
@click.option("--reference", help="What is being signed for. The receipt names it.")
@socket_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    user: str,
    timeout: float | None,
    reference: str | None,
    socket: Path | None,
    as_json: bool,
) -> None:
    """Ask USER, a name or a badge, for a signature.

    Exits with 0 on a match, 1 on no match, 2 on wrong usage and 3 on anything else.
    """
    if timeout is not None and math.isnan(timeout):
        raise click.BadParameter("nan is not a number of seconds", param_hint="--timeout")
    try:
        answer = ask(
            socket or load_config(None).socket, Verify(user, timeout, reference=reference), prompt=not as_json
        )
    except EdgesigError as error:
        reason = explain(error, user)
        if as_json:
            details = {"error": error.name, **error.parameters} if isinstance(error, VarlinkError) else {}
            click.echo(json.dumps({"state": "error", **details, "reason": reason}))
        raise EdgesigError(reason) from None
    if as_json:
        click.echo(json.dumps({"reason": None} | msgspec.to_builtins(answer)))
    else:
        click.echo(printable(f"{answer.state}: {answer.reason}" if answer.reason else answer.state))
    ctx.exit(EXIT_CODES.get(answer.state, FAULT))


def ask(socket: Path, request: Verify, prompt: bool) -> Answer:
    with Client(socket) as daemon:
        for answer in daemon.follow(request):
            if prompt and answer.state is State.READY:
                click.echo("Sign now.", err=True)
    return answer


def explain(error: EdgesigError, user: str) -> str:
    match error:
        case errors.NotEnrolled():
            return (
                f"{user}: not enrolled at this door, revoked, outside their dates or hours, or in a lockdown"
            )
        case errors.PinOnly():
            return f"{user}: has a PIN and no signatures"
        case errors.Locked(final=True):
            return f"{user}: too many failures; their signature is locked until `edgesig unlock`"
        case errors.Locked(seconds):
            return f"{user}: too many failures; try again in {math.ceil(seconds)} s"
        case errors.Busy():
            return "busy: someone else is signing"
        case errors.PermissionDenied():
            return "permission denied: the daemon's `callers` setting does not name this user"
        case errors.InterfaceNotFound():
            return "this is not the verifier's socket"
    return str(error)
