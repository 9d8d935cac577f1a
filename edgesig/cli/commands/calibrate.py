"""`edgesig calibrate`"""

import json
from pathlib import Path

import click

from edgesig.cli.output import printable
from edgesig.cli.runs import (
    check_outputs,
    long_run,
    output_option,
    run_options,
    show_rates,
    show_warnings,
    starting_recipe,
)


@click.command()
@run_options
@output_option
def command(
    folder: Path,
    method: str | None,
    recipe_path: Path | None,
    security: str | None,
    cluster: str | None,
    as_json: bool,
    output: Path,
) -> None:
    """Fit a recipe's weights and thresholds to the signatures in DIR.

    Forgeries, in USER/forged/, are optional. Without them the thresholds come from genuine scores,
    and are never laxer than those that the recipe had.
    """
    from edgesig.formats.recipes import write_recipe
    from edgesig.training.calibration.site_calibration import calibrate
    from edgesig.training.corpus import read_corpus

    check_outputs(output)
    recipe = starting_recipe(method, recipe_path, security)
    corpus = read_corpus(folder)
    with long_run(recipe, corpus.writers, "calibrate", cluster):
        result = calibrate(recipe, corpus.writers, corpus.unreadable)
        write_recipe(result.recipe, output)
    if as_json:
        summaries = {variant: evaluation.summary() for variant, evaluation in result.held_out.items()}
        thresholds = {variant: each.thresholds for variant, each in result.recipe.calibrations.items()}
        click.echo(json.dumps({"recipe": str(output), "thresholds": thresholds, "held_out": summaries}))
    else:
        show_rates({variant.replace("_", " "): each for variant, each in result.held_out.items()})
        click.echo(printable(f"wrote {output}; use it with `edgesig export --recipe`"))
    show_warnings(result.held_out)
