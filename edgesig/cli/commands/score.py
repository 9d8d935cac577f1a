"""`edgesig score`"""

import json
from functools import cache, partial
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

    USER is a name or a badge. Keeps no state, so there is no lockout and no replay check.
    """
    from edgesig.bundle.keys import load_kiosk_key
    from edgesig.bundle.reader import Bundle
    from edgesig.formats.reading import FormatError
    from edgesig.formats.signatures import read_signature
    from edgesig.matching.attempt import judge
    from edgesig.matching.matcher import Matcher

    with Bundle(bundle_path, load_kiosk_key(key_path)) as bundle:
        bundle.authenticate()
        record = bundle.find(user)
    if record is None:
        raise EdgesigError(f"{bundle_path}: '{user}' is not enrolled; `edgesig inspect` lists who is")
    matcher_for = cache(partial(Matcher, bundle.recipe, record.template()))

    all_read = True
    for file in files:
        try:
            ink = read_signature(Path(file))
            verdict = judge(matcher_for(ink.channels), ink)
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
