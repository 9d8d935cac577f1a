"""`edgesig log`."""

from collections import Counter
from collections.abc import Iterable

import click

from edgesig.cli.admin import on_doors, report, say, site_option, table
from edgesig.protocol.client import Caller
from edgesig.protocol.varlink import Parameters
from edgesig.site.doors import Doors

COLUMNS = ["time", "peer", "action", "user", "outcome", "reason"]


def show(data: Parameters) -> list[str]:
    if "entries" in data:
        return table(COLUMNS, ([entry[column] for column in COLUMNS] for entry in data["entries"]))
    rows = (
        [t["user"], t["attempts"], t["refused"], f"{t['refused'] / t['attempts']:.0%}"] for t in data["users"]
    )
    return table(["user", "attempts", "refused", "share"], rows)


def summed(summaries: Iterable[Parameters]) -> Parameters:
    """One ranking for all doors, in the order that each gives its own."""
    attempts, refused = Counter[str](), Counter[str]()
    for tally in (tally for summary in summaries for tally in summary["users"]):
        attempts[tally["user"]] += tally["attempts"]
        refused[tally["user"]] += tally["refused"]
    ranked = sorted(attempts, key=lambda user: (-refused[user] / (attempts[user] + 1), user))
    return {
        "users": [{"user": user, "attempts": attempts[user], "refused": refused[user]} for user in ranked]
    }


@click.command()
@click.option("--user", help="Only this name or badge.")
@click.option("-n", "--last", type=click.IntRange(0, 10**9), help="Only so many of the latest entries.")
@click.option("--summary", is_flag=True, help="Rank people by how often they are refused.")
@site_option
@on_doors
def command(doors: Doors, as_json: bool, user: str | None, last: int | None, summary: bool) -> None:
    """Show the audit trail: who asked, for whom, when, and the outcome."""
    if summary and (user is not None or last is not None):
        raise click.UsageError("--summary covers the whole log; leave out --user and --last")

    def read(admin: Caller, door: str) -> Parameters:
        if summary:
            return admin.call("Summary")
        pages = admin.stream("Log", user=user, limit=last)
        return {"entries": [entry for page in pages for entry in page["entries"]]}

    answers = doors.ask(read)
    if summary and answers.data and not as_json:
        say(show(summed(answers.data.values())))
        answers.require_all()
    else:
        report(doors, answers, show, as_json)
