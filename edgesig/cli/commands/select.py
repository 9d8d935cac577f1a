"""`edgesig select`"""

import json
from pathlib import Path

import click

from edgesig.cli.output import printable
from edgesig.cli.runs import (
    check_outputs,
    long_run,
    output_option,
    report_option,
    run_options,
    show_rates,
    show_warnings,
    starting_recipe,
)


@click.command()
@run_options
@output_option
@click.option(
    "--criterion",
    type=click.Choice(["eer", "fisher", "mi"]),
    default="eer",
    show_default=True,
    help="Cross-validated EER, Fisher's ratio, or mutual information.",
)
@click.option(
    "--classes",
    type=click.Choice(["users", "forgeries"]),
    help="Tell users from each other, or each from their forgers. Default: forgeries, if DIR has them.",
)
@click.option(
    "--size",
    metavar="N",
    type=click.IntRange(1),
    help="How many features. Default: eer decides; the others take 12.",
)
@click.option(
    "--angles/--no-angles",
    default=None,
    help="Allow features that need the pen's angles, which most pads lack. Default: only for fisher and mi.",
)
@report_option
def command(
    folder: Path,
    method: str | None,
    recipe_path: Path | None,
    security: str | None,
    cluster: str | None,
    as_json: bool,
    output: Path,
    criterion: str,
    classes: str | None,
    size: int | None,
    angles: bool | None,
    report: Path | None,
) -> None:
    """Choose features for the people and pad of DIR, and write a calibrated recipe.

    It selects on two thirds of the writers and reports on the others, beside the default features.
    Unless you ask for a size or another criterion, it keeps the default features if it finds none better.
    """
    from edgesig.formats.recipes import write_recipe
    from edgesig.training.corpus import read_corpus
    from edgesig.training.selection.choice import has_forgeries_to_select_on, select
    from edgesig.training.selection.proposals import SearchOptions

    check_outputs(output, report)
    recipe = starting_recipe(method, recipe_path, security)
    corpus = read_corpus(folder)
    classes = classes or ("forgeries" if has_forgeries_to_select_on(corpus.writers) else "users")
    request = SearchOptions(criterion, classes, size, criterion != "eer" if angles is None else angles)
    with long_run(recipe, corpus.writers, request, cluster):
        selection = select(recipe, corpus.writers, request, corpus.unreadable)
        write_recipe(selection.recipe, output)
        if report:
            from edgesig.training.reports.pages import write_selection

            write_selection(selection, folder, report)
    columns = {"best set found": selection.found, "default features": selection.default}
    if as_json:
        click.echo(json.dumps(selection.summary()))
    else:
        show_rates(columns)
        click.echo(f"\n{selection.outcome}: {', '.join(selection.recipe.features)}")
        click.echo(printable(f"wrote {output}; use it with `edgesig export --recipe`"))
    show_warnings(columns, *selection.warnings)
