"""`edgesig inspect`"""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from edgesig.cli.keys import key_option
from edgesig.cli.output import printable


@click.command()
@click.argument("bundle_path", metavar="BUNDLE", type=Path)
@key_option
@click.option("--json", "as_json", is_flag=True, help="One JSON object, with the whole recipe.")
def command(bundle_path: Path, key_path: Path, as_json: bool) -> None:
    """Check every byte of a bundle and show what it holds."""
    from edgesig.bundle.keys import load_kiosk_key
    from edgesig.bundle.reader import OpenBundle

    key = load_kiosk_key(key_path)
    with OpenBundle(bundle_path, key) as bundle:
        bundle.authenticate()
        recipe = bundle.recipe
        badges = [(grant.name, grant.badges) for grant in bundle.grants()]
    facts: dict[str, Any] = {
        "method": recipe.method,
        "features": list(recipe.features),
        "security": recipe.security,
        "sequence": bundle.sequence,
        "exported": datetime.fromtimestamp(int(bundle.made), UTC).isoformat(),
        "door": bundle.door,
        "key": key.fingerprint,
        "bytes": bundle_path.stat().st_size,
    }
    if as_json:
        held: dict[str, list[str]] = {}
        for user, own in badges:
            if own:
                held.setdefault(user, []).extend(own)
        users = [user for user, _ in badges]
        click.echo(
            json.dumps({**facts, "users": users, "badges": held, "recipe": json.loads(recipe.to_json())})
        )
        return
    shown = {
        **facts,
        "features": ", ".join(facts["features"]),
        "door": bundle.door or "-",
        "users": len(badges),
    }
    for name, value in shown.items():
        click.echo(printable(f"{name:<10}{value}"))
    for user, own in badges:
        click.echo(printable(f"  {user}" + (f"  (badge {', '.join(own)})" if own else "")))
