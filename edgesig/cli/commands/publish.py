"""`edgesig publish`."""

import gc
from collections import defaultdict
from pathlib import Path

import click

from edgesig.cli.admin import (
    as_text,
    conclude,
    describe_bundle,
    doors_of,
    failures,
    folder_argument,
    json_option,
    say,
    say_by_door,
)
from edgesig.cli.keys import key_option
from edgesig.cli.output import tell
from edgesig.protocol.admin import Bundle
from edgesig.site.results import SiteReport


def show_publication(outcome: SiteReport[Bundle], as_json: bool = False) -> None:
    """Prints what changes at each door, by person, and fails unless it is true at all of them."""
    if as_json:
        kiosks = {door: {"bundle": bundle, "erased": []} for door, bundle in outcome.answers.items()}
        say([as_text({"kiosks": kiosks, "changes": outcome.changes, **failures(outcome)})])
    else:
        texts = defaultdict(list)
        for change in outcome.changes:
            texts[change.door, change.person, change.user].append(change.text)
        waiting = "with --accept: " if outcome.needs_accept else "not yet: "
        lines = [
            (
                door,
                ("" if door in outcome.answers else waiting)
                + ": ".join(filter(None, [user, ", ".join(own)])),
            )
            for (door, _, user), own in texts.items()
        ]
        lines += [(door, f"installed: {describe_bundle(bundle)}") for door, bundle in outcome.answers.items()]
        say_by_door(sorted(lines, key=lambda line: line[0]))
    conclude(outcome, "; `status --site` shows what is owed")


@click.command()
@folder_argument
@key_option
@click.option("--accept", is_flag=True, help="Publish the folder as it is, though it looks out of date.")
@click.option(
    "--old-key", metavar="KEY", type=Path, help="After a change of key: carry its collected log over."
)
@json_option
def command(folder: Path, key_path: Path, accept: bool, old_key: Path | None, as_json: bool) -> None:
    """Bring every door in DIR/site.toml into line with DIR, and show what changes for whom.

    Run it after any change to DIR. It also collects the doors' logs and what they have learnt.
    """
    from edgesig.site.publishing import publish

    gc.set_threshold(100_000)  # a large site is many small objects, and nearly all live to the end
    show_publication(publish(folder, key_path, tell, accept, old_key_path=old_key, reach=doors_of()), as_json)
