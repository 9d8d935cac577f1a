"""`make models`: refits all that is trained in models/, keeping each recipe's settings."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path

import click

from benchmarks.calibration import calibrated, with_lives
from benchmarks.conditions import ALLOWED_FOR, FITTED
from benchmarks.folds import SHARED_EVIDENCE, Corpora
from edgesig.formats.recipes import shipped_recipe, write_recipe
from edgesig.matching.recipe import METHODS
from edgesig.training.world import with_world

MODELS = Path(__file__).parents[1] / "models"


def shared_trials(corpora):
    runs = [*FITTED, *ALLOWED_FOR["slow_pen"]]
    trials = {(run, name): corpora.trials(run, name) for run in runs for name in corpora.names}
    return with_lives(corpora, shipped_recipe(), trials)


def refitted(method, corpora):
    recipe = shipped_recipe(method)
    if method in SHARED_EVIDENCE:
        # A network flatters the writers that it was trained on, so their scores cannot set a threshold.
        recipe = recipe.changed(network=corpora.network()) if recipe.network else recipe
        return calibrated(recipe, shared_trials(corpora))
    recipe = with_world(recipe, [writer for name in corpora.names for writer in corpora.writers(name)])
    runs = [run for run in FITTED if run.references == 5]
    return calibrated(
        recipe,
        {(run, name): corpora.plain_trials(recipe, run, name) for run in runs for name in corpora.names},
    )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("methods", nargs=-1, type=click.Choice(METHODS))
def main(folder, methods):
    corpora = Corpora(folder)
    for method in methods or METHODS:
        write_recipe(refitted(method, corpora), MODELS / f"{method}.json")
        click.echo(f"refitted {method}")
    for path in MODELS.glob("*.*"):
        path.chmod(0o644)


if __name__ == "__main__":
    main()
