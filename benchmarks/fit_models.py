"""`make models`: refits all that is trained in models/, keeping each recipe's settings."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path

import click

from benchmarks.calibration import calibrated
from benchmarks.folds import FITTED, SHARED_EVIDENCE, fitted_to, load_corpora, trials_of, unseen_trials
from edgesig.formats.recipes import shipped_recipe, write_recipe
from edgesig.matching.recipe import METHODS

MODELS = Path(__file__).parents[1] / "models"


def refitted(method, corpora):
    recipe = fitted_to(corpora, shipped_recipe(method))
    if method in SHARED_EVIDENCE:
        # An encoder flatters the writers that it was trained on, so their scores cannot set a threshold.
        return calibrated(recipe, unseen_trials(corpora, FITTED))
    runs = [run for run in FITTED if run.references == 5]
    return calibrated(
        recipe, {(run, name): trials_of(recipe, corpora[name], run) for run in runs for name in corpora}
    )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("methods", nargs=-1, type=click.Choice(METHODS))
def main(folder, methods):
    corpora = load_corpora(folder)
    for method in methods or METHODS:
        write_recipe(refitted(method, corpora), MODELS / f"{method}.json")
        click.echo(f"refitted {method}")
    for path in MODELS.glob("*.*"):
        path.chmod(0o644)


if __name__ == "__main__":
    main()
