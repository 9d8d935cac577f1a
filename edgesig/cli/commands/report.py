"""`edgesig report`."""

import sys
from contextlib import nullcontext
from pathlib import Path

import click

from edgesig.cli.admin import conclude, period_of, say, since_option, site_option, until_option
from edgesig.cli.keys import key_option
from edgesig.private import private_file
from edgesig.spreadsheets import csv_bytes


@click.command()
@site_option
@key_option
@since_option
@until_option
@click.option("--door", "doors", multiple=True, help="Only this door.")
@click.option("--csv", "as_csv", is_flag=True, help="CSV for a spreadsheet, as for a FILE that ends in .csv.")
@click.option(
    "-o", "--output", metavar="FILE", type=Path, help="Where to write it.  [default: standard output]"
)
def command(
    folder: Path,
    key_path: Path,
    since: str,
    until: str,
    doors: tuple[str, ...],
    as_csv: bool,
    output: Path | None,
) -> None:
    """Write a report for an auditor, as one web page to print or as CSV.

    It gives who could open what and who granted it, the entries at each door, refusals, alarms and gaps.
    """
    from edgesig.site.opening import open_site
    from edgesig.site.operations import check_doors
    from edgesig.site.trail import log_key
    from edgesig.web.console.report import AuditReport

    period, collected = period_of(since, until), check_doors(folder, key_path)
    with open_site(folder) as site:
        report = AuditReport(site, log_key(site, key_path), period, doors)
        if as_csv or (output and output.suffix.lower() == ".csv"):
            pieces = csv_bytes(report.csv_lines())
        else:
            pieces = (piece.encode(errors="replace") for piece in report.html())
        with private_file(output) if output else nullcontext(sys.stdout.buffer) as stream:
            stream.writelines(pieces)
    say([f"wrote {output}"] if output else [])
    sys.stdout.flush()
    conclude(collected, "; its entries end at the last contact")
