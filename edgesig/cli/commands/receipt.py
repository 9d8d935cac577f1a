"""`edgesig receipt`."""

import json
from pathlib import Path

import click
import msgspec

from edgesig.cli.admin import json_option, say
from edgesig.formats.reading import FormatError, as_text, decode_json, naming, read_limited
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink
from edgesig.protocol.receipts import Claims, ReceiptError, ink_hash, read_receipt, text_hash
from edgesig.protocol.samples import ink_as_sent
from edgesig.protocol.verifier import Sample


@click.command()
@click.argument("file", type=Path)
@click.option(
    "--public-key",
    metavar="JWK_FILE",
    type=Path,
    required=True,
    help="What `edgesig status --json` prints, or only its `receipt_key`.",
)
@click.option("--ink", metavar="FILE", type=Path, help="The signature that it must be for.")
@click.option("--text", help="The words that the person must have been shown.")
@click.option("--text-file", metavar="FILE", type=Path, help="The same, from a file.")
@json_option
def command(
    file: Path, public_key: Path, ink: Path | None, text: str | None, text_file: Path | None, as_json: bool
) -> None:
    """Check the receipt in FILE, without the kiosk, and print what it states.

    Exits with 0 only if it is genuine and is for the ink and the text that you give.
    """
    if text_file:
        if text is not None:
            raise click.UsageError("give --text or --text-file, not both")
        with naming(text_file):
            text = _text(text_file)
    key = _key_in(public_key)
    try:
        with naming(file):
            claims = read_receipt("".join(_text(file).split()), key)  # mail may have wrapped its one line
        if ink and ink_hash(_ink_in(ink)) != claims.ink_sha256:
            raise ReceiptError(f"genuine, but for other ink than {ink}")
        if text is not None:
            _check_text(claims, text)
    except ReceiptError as error:
        raise ReceiptError(f"{file}: {error}") from None
    stated = msgspec.structs.asdict(claims)
    if as_json:
        click.echo(json.dumps(stated))
    else:
        checked = " and ".join(name for name, given in [("ink", ink), ("text", text)] if given is not None)
        say([f"genuine, and for this {checked}" if checked else "genuine"])
        say(f"{name + ':':13}{value}" for name, value in stated.items() if value is not None)


def _key_in(path: Path) -> dict[str, object]:
    with naming(path):
        saved = decode_json(_text(path), dict[str, object], "a JWK")
        key = saved.get("receipt_key", saved)
        if not (isinstance(key, dict) and {"kty", "crv", "x"} <= key.keys()):
            raise FormatError("it holds no JWK; save what `edgesig status --json` prints on the kiosk")
    return key


def _check_text(claims: Claims, text: str) -> None:
    if claims.text_sha256 is None:
        raise ReceiptError("genuine, but it proves no text")
    if claims.text_sha256 != text_hash(text):
        raise ReceiptError("genuine, but for another text")


def _text(path: Path) -> str:
    return as_text(read_limited(path))


def _ink_in(path: Path) -> Ink:
    """A terminal's own samples are taken as they are."""
    try:
        with naming(path):
            return ink_as_sent(decode_json(_text(path), list[Sample], "samples"))
    except FormatError:
        return read_signature(path)
