"""`edgesig export`"""

from pathlib import Path

import click

from edgesig.cli.keys import key_option
from edgesig.cli.output import printable, tell
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.matching.recipe import METHODS, PAPER_METHODS


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, readable=False))
@click.option("-o", "--output", metavar="BUNDLE", required=True, type=Path, help="The bundle to write.")
@key_option
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    help="How to compare signatures. Default: site.toml's, or fused.",
)
@click.option("--recipe", "recipe_path", metavar="FILE", type=Path, help="A recipe from select or calibrate.")
@click.option(
    "--security",
    type=click.Choice(list(SECURITY_LEVELS)),
    help="Trades refused owners against admitted forgers. Default: site.toml's, or the recipe's.",
)
@click.option("--door", metavar="NAME", help="Only this door's people, under the door's own kiosk key.")
def command(
    folder: Path,
    output: Path,
    key_path: Path,
    method: str | None,
    recipe_path: Path | None,
    security: str | None,
    door: str | None,
) -> None:
    """Enrol everyone in DIR and write a bundle for the kiosks.

    DIR holds a folder of signatures for each person, and optionally users.csv. First use creates KEY,
    which signs, and KEY.kiosk, which only verifies and decrypts.
    """
    from edgesig.site.exporting import export_folder
    from edgesig.site.templates import ScoringMethod

    export = export_folder(folder, output, key_path, ScoringMethod(method, recipe_path, security), door, tell)
    recipe = export.method.recipe
    count = len(export.users)
    unchanged = count - len(export.enrolled)
    summary = f"{count} user{'' if count == 1 else 's'}" + (f" ({unchanged} unchanged)" if unchanged else "")
    click.echo(printable(f"wrote {output}: {summary}, method {recipe.method}, sequence {export.sequence}"))
    click.echo(printable(f"the kiosk opens it with {export.kiosk_key_path}"))
    if recipe.method in PAPER_METHODS:
        tell(f"{recipe.method} reproduces a paper's method; for a door, use `compact` or the default")
