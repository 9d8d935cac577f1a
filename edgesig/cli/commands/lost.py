"""`edgesig lost`."""

from pathlib import Path

import click

from edgesig.cli.admin import FINISHED_LATER, doors_of, json_option, report, site_option
from edgesig.cli.keys import key_option


@click.command()
@click.argument("badge")
@site_option
@click.option("--found", is_flag=True, help="It is back, and the roster may give it to someone again.")
@key_option
@json_option
def command(badge: str, folder: Path, found: bool, key_path: Path, as_json: bool) -> None:
    """Stop a lost BADGE at every door. Its owner keeps their doors, signatures and PIN."""
    from edgesig.site.revoking import report_lost

    def show(owner: str) -> list[str]:
        if found:
            return [f"{badge} may be given out again"]
        return [f"{badge} opens nothing; {owner} keeps all else"]

    outcome = report_lost(folder, key_path, badge, doors_of(), found)
    report(outcome, show, as_json, FINISHED_LATER if found else f", where it may still work{FINISHED_LATER}")
