"""`edgesig status`."""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from edgesig.bundle.errors import BundleError
from edgesig.cli.admin import describe_bundle, on_doors, report, site_option
from edgesig.cli.keys import key_option
from edgesig.protocol.varlink import Parameters
from edgesig.site.doors import Doors
from edgesig.site.leavers import read_leavers
from edgesig.site.settings import Site

ONE_ROUND_MS = 3600_000  # different doors' bundles are exported one after another, within this


def show(status: Parameters) -> Iterator[str]:
    bundle, pen = status["bundle"], status["pen"]
    yield f"daemon:  edgesig {status['version']}, {'OUT OF ORDER' if status['problems'] else 'ready'}"
    for problem in status["problems"]:
        yield f"problem: {problem}"
    yield f"bundle:  {describe_bundle(bundle) if bundle else 'none'}"
    if status.get("old"):
        yield f"OLD:     {status['old']}"
    for user in status.get("not_revoked", []):
        yield f"BEHIND:  {user} has left, but is not revoked here; run `edgesig publish`"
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


def why_old(bundle: Parameters, others: dict[str, Parameters], published: int | None) -> str | None:
    """What was last published for the door decides or, if that is unknown, what the other kiosks have."""
    if published is not None:
        newer = {"the last `edgesig publish`": published} if published > bundle["sequence"] else {}
    else:
        newer = {
            name: other["sequence"]
            for name, other in others.items()
            if other["sequence"] - bundle["sequence"]
            > (0 if other["door"] == bundle["door"] else ONE_ROUND_MS)
        }
    if not newer:
        return None
    source = max(newer, key=newer.__getitem__)
    return f"old bundle, from {_date(bundle['sequence'])}; {source} has one from {_date(newer[source])}"


def _date(sequence: int) -> str:
    return f"{datetime.fromtimestamp(sequence / 1000, UTC):%Y-%m-%d %H:%M:%S} UTC"


def _published(site: Site, door: str, key_path: Path) -> int | None:
    from edgesig.bundle.keys import load_kiosk_key
    from edgesig.bundle.reader import Bundle

    with suppress(BundleError), Bundle(site.bundle_of(door), load_kiosk_key(key_path)) as bundle:
        return bundle.sequence
    return None


@click.command()
@site_option
@key_option
@on_doors
def command(doors: Doors, as_json: bool, key_path: Path) -> None:
    """Show the daemon's bundle, pen, locks and problems, and which of several doors is behind."""
    answers, site = doors.ask(lambda admin, _: admin.call("Status")), doors.site
    bundles = {door: status["bundle"] for door, status in answers.data.items() if status["bundle"]}
    for door, status in answers.data.items() if doors.are_remote else ():
        published = _published(site, door, key_path) if site else None
        status["old"] = why_old(bundles[door], bundles, published) if door in bundles else None
        if site:
            status["not_revoked"] = sorted(read_leavers(site.folder) - {*status["revoked"]})
    report(doors, answers, show, as_json)
