"""`edgesig status`."""

import math
from collections.abc import Iterator

import click

from edgesig.cli.admin import administers, describe_bundle
from edgesig.daemon.client import Client
from edgesig.daemon.varlink import Parameters


def show(status: Parameters) -> Iterator[str]:
    bundle, pen = status["bundle"], status["pen"]
    yield f"daemon:  edgesig {status['version']}, {'OUT OF ORDER' if status['problems'] else 'ready'}"
    for problem in status["problems"]:
        yield f"problem: {problem}"
    yield f"bundle:  {describe_bundle(bundle) if bundle else 'none'}"
    details = [pen["name"] or "missing", *pen["channels"], *(["in use"] if pen["busy"] else [])]
    yield f"pen:     {pen['spec']} ({', '.join(details)})"
    if status["slowed"]:
        yield "slowed:  many attempts have failed lately, so each waits for a pause"
    for lock in status["locks"]:
        yield f"locked:  {lock['user']} for {math.ceil(lock['seconds'])} s ({lock['failures']} failures)"
    for user in status["revoked"]:
        yield f"revoked: {user}"
    if status["erased"]:
        yield f"erased:  {status['erased']}"


@click.command()
@administers(show)
def command(admin: Client) -> Parameters:
    """Show the daemon's bundle, pen, locks and problems."""
    return admin.call("Status")
