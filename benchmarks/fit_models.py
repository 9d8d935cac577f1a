"""`make models`: selects the features, then fits and calibrates all that is trained in models/."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path

import click

from benchmarks.calibration import calibrated, fitting_trials
from benchmarks.conditions import FITTED
from benchmarks.folds import Corpora, kept
from edgesig.formats.recipes import shipped_recipe, write_recipe
from edgesig.matching.recipe import METHODS, PAPER_METHODS
from edgesig.training.corpus import fitted_to
from edgesig.training.selection.choice import select
from edgesig.training.selection.proposals import SearchOptions
from edgesig.training.world import with_world

MODELS = Path(__file__).parents[1] / "models"


def selected(corpora):
    """`fused` with the features that `edgesig select` chooses. `neural` and `compact` take the same."""

    def run_it():
        options = SearchOptions(criterion="eer", classes="forgeries", size=None, angles=False)
        selection = select(corpora.fused, corpora.everyone(), options)
        return selection.summary(), selection.recipe.feature_weights

    summary, weights = kept("selection", run_it)
    click.echo(f"{summary['outcome']}: {', '.join(summary['features'])}")
    return corpora.fused.changed(features=tuple(summary["features"]), feature_weights=weights)


def refitted(method, corpora):
    recipe = corpora.recipe(method)
    if method in PAPER_METHODS:
        recipe = with_world(recipe, corpora.everyone())
        runs = [run for run in FITTED if run.references == 5]
        trials = {(run, name): corpora.trials_of(recipe, run, name) for run in runs for name in corpora.names}
    else:
        # A network flatters the writers that it was trained on, so the trials use those that were not.
        recipe = recipe.changed(network=corpora.network()) if method == "neural" else recipe
        trials = fitting_trials(corpora, method)
    return fitted_to(calibrated(recipe, trials), corpora.everyone())


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("methods", nargs=-1, type=click.Choice(METHODS))
def main(folder, methods):
    corpora, methods = Corpora(folder, shipped_recipe()), methods or METHODS
    if "fused" in methods:
        corpora.fused = selected(corpora)
    for method in methods:
        write_recipe(refitted(method, corpora), MODELS / f"{method}.json")
        click.echo(f"refitted {method}")
    for path in MODELS.glob("*.*"):
        path.chmod(0o644)


if __name__ == "__main__":
    main()
