"""`edgesig receipt`."""

import json
from pathlib import Path

import click
import msgspec

from edgesig.cli.admin import json_option, say
from edgesig.formats.reading import FormatError, as_text, decode_json, naming, read_limited
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink
from edgesig.protocol.receipts import ReceiptError, ink_hash, read_receipt
from edgesig.protocol.samples import ink_as_sent
from edgesig.protocol.verifier import Sample


@click.command()
@click.argument("file", type=Path)
@click.option(
    "--public-key",
    metavar="JWK_FILE",
    type=Path,
    required=True,
    help="`receipt_key` of `edgesig status --json`.",
)
@click.option("--ink", metavar="FILE", type=Path, help="The signature that it must be for.")
@json_option
def command(file: Path, public_key: Path, ink: Path | None, as_json: bool) -> None:
    """Check the receipt in FILE, without the kiosk, and print what it states.

    Exits with 0 only if it is genuine and, with --ink, for that ink.
    """
    with naming(public_key):
        key = decode_json(_text(public_key), dict[str, object], "a JWK")
        if not {"kty", "crv", "x"} <= key.keys():
            raise FormatError("not a JWK; save only the `receipt_key` of `edgesig status --json`")
    try:
        with naming(file):
            claims = read_receipt("".join(_text(file).split()), key)  # mail may have wrapped its one line
        if ink and ink_hash(_ink_in(ink)) != claims.ink_sha256:
            raise ReceiptError(f"genuine, but for other ink than {ink}")
    except ReceiptError as error:
        raise ReceiptError(f"{file}: {error}") from None
    stated = msgspec.structs.asdict(claims)
    if as_json:
        click.echo(json.dumps(stated))
    else:
        say([f"genuine{', and for this ink' if ink else ''}"])
        say(f"{name + ':':12}{value}" for name, value in stated.items() if value is not None)


def _text(path: Path) -> str:
    return as_text(read_limited(path))


def _ink_in(path: Path) -> Ink:
    """A terminal's own samples are taken as they are."""
    try:
        with naming(path):
            return ink_as_sent(decode_json(_text(path), list[Sample], "samples"))
    except FormatError:
        return read_signature(path)
