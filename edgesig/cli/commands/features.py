"""`edgesig features`"""

import json

import click

from edgesig.cli.admin import say, table
from edgesig.matching.features.catalogue import CATALOGUE


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
def command(as_json: bool) -> None:
    """List every feature that a recipe can name.

    A local feature has a value at each point and is computed as the ink arrives. A global one has one
    value for a signature, is computed at each lift, and goes with the method global-gmm.
    """
    features = [
        {
            "name": feature.name,
            "kind": "global" if feature.is_global else "local",
            "channels": ["x", "y", *sorted(feature.channels)],
            "source": feature.source,
            "definition": feature.definition,
        }
        for feature in CATALOGUE.values()
    ]
    if as_json:
        click.echo(json.dumps(features))
        return
    rows = ([v if isinstance(v, str) else ", ".join(v) for v in feature.values()] for feature in features)
    say(table([heading.upper() for heading in features[0]], rows))
