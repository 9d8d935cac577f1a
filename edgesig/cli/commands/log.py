"""`edgesig log`."""

import click

from edgesig.cli.admin import administers, table
from edgesig.daemon.client import Client
from edgesig.daemon.varlink import Parameters

COLUMNS = ["time", "peer", "action", "user", "outcome", "reason"]


def show(data: Parameters) -> list[str]:
    if "entries" in data:
        return table(COLUMNS, ([entry[column] for column in COLUMNS] for entry in data["entries"]))
    rows = (
        [t["user"], t["attempts"], t["refused"], f"{t['refused'] / t['attempts']:.0%}"] for t in data["users"]
    )
    return table(["user", "attempts", "refused", "share"], rows)


@click.command()
@click.option("--user", help="Only this name or badge.")
@click.option("-n", "--last", type=click.IntRange(0, 10**9), help="Only so many of the latest entries.")
@click.option("--summary", is_flag=True, help="Rank people by how often they are refused.")
@administers(show)
def command(admin: Client, user: str | None, last: int | None, summary: bool) -> Parameters:
    """Show the audit trail: who asked, for whom, when, and the outcome."""
    if summary and (user is not None or last is not None):
        raise click.UsageError("--summary covers the whole log; leave out --user and --last")
    if summary:
        return admin.call("Summary")
    pages = admin.stream("Log", user=user, limit=last)
    return {"entries": [entry for page in pages for entry in page["entries"]]}
