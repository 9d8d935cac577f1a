"""`edgesig convert`"""

from pathlib import Path

import click

from edgesig.cli.output import printable


@click.command()
@click.argument("source", metavar="FILE", type=Path)
@click.option("-o", "--output", metavar="OUT.csv", required=True, type=Path, help="The file to write.")
@click.option(
    "--mirror",
    type=click.Choice(["x", "y"], case_sensitive=False),
    help="Reverse left and right (x), or top and bottom (y), for a file that is a mirror image.",
)
def command(source: Path, output: Path, mirror: str | None) -> None:
    """Convert a signature file or a pen recording into signature CSV.

    Reads MCYT, SVC2004, SUSIG, SigComp2009, ISO/IEC 19794-7, signature_pad JSON, a JSON array of
    samples, and recordings by `edgesig devices --record`, evemu and libinput.
    """
    from edgesig.formats.mirroring import mirrored
    from edgesig.formats.signature_csv import write_csv
    from edgesig.formats.signatures import read_signature

    ink = read_signature(source)
    write_csv(mirrored(ink, mirror) if mirror else ink, output)
    channels = ", ".join(["position", *sorted(ink.channels)])
    click.echo(printable(f"wrote {output}: {len(ink)} samples of {channels}"))
