"""`edgesig score`"""

import json
from pathlib import Path
from typing import Any

import click

from edgesig.cli.keys import key_option
from edgesig.cli.output import FAULT, complain, printable
from edgesig.errors import EdgesigError


@click.command()
@click.argument("bundle_path", metavar="BUNDLE", type=Path)
@click.argument("user")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@key_option
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
def command(bundle_path: Path, user: str, files: tuple[str, ...], key_path: Path, as_json: bool) -> None:
    """Judge signature files as the door would.

    USER is a name or a badge. A copy of an enrolled signature is refused as a replay. Nothing is kept, so
    there is no lockout, and a file gets the same verdict each time.
    """
    from edgesig.bundle.keys import load_kiosk_key
    from edgesig.bundle.reader import OpenBundle
    from edgesig.formats.reading import FormatError
    from edgesig.formats.signatures import read_signature
    from edgesig.library.core import Enrollee

    with OpenBundle(bundle_path, load_kiosk_key(key_path)) as bundle:
        bundle.authenticate()
        try:
            enrollee = Enrollee(bundle.recipe, bundle.template(user))
        except EdgesigError as error:
            raise EdgesigError(f"cannot score '{user}': {error}; `edgesig inspect` lists the users") from None

    all_read = True
    for file in files:
        try:
            verdict = enrollee.judge(read_signature(Path(file))).verdict
            line = {"file": file, "state": verdict.state, "score": verdict.score, "reason": verdict.reason}
        except EdgesigError as error:
            all_read = False
            reason = str(error) if isinstance(error, FormatError) else f"{file}: {error}"
            line = {"file": file, "state": "error", "score": None, "reason": reason}
            complain(reason)
        click.echo(json.dumps(line) if as_json else _plain(line))
    if not all_read:
        raise SystemExit(FAULT)


def _plain(line: dict[str, Any]) -> str:
    text = f"{line['file']}: {line['state']}"
    if line["score"] is not None:
        text += f", score {line['score']:.3f}"
    if line["reason"] and line["state"] != "error":  # an error's reason has gone to stderr
        text += f" ({line['reason']})"
    return printable(text)
