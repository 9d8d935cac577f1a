"""Are thresholds set without forgeries any laxer? Fits on half of a corpus and measures on the other half."""

import os
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # joblib already fills every core

import click
import numpy as np

from benchmarks.pages import markdown
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.recipe import METHODS, PRESSURE
from edgesig.training.calibration.site_calibration import plan
from edgesig.training.calibration.site_thresholds import fit_site
from edgesig.training.corpus import Writer, load_corpus
from edgesig.training.evaluation.protocol import GENUINE, SKILLED, Protocol, episodes
from edgesig.training.evaluation.trials import run_episodes

HANDFUL = 3
STRANGERS = 10


def trials_of(recipe, writers):
    """Of the whole corpus, and of the enrolment folder that its first five signatures make."""
    enrolled, protocol = plan([Writer(writer.name, writer.genuine[:5], ()) for writer in writers])
    return (
        run_episodes(recipe, list(episodes(writers, Protocol(strangers=STRANGERS)))),
        run_episodes(recipe, list(episodes(enrolled, replace(protocol, strangers=STRANGERS)))),
    )


def measure(recipe, whole, enrolment):
    """FRR and skilled FAR, by what the calibration had."""
    writers = np.unique(whole.probes["writer"])
    halves = [writers[::2], writers[1::2]]
    handfuls = np.array_split(writers, len(writers) // HANDFUL)
    folders = {
        "Forgeries": (whole, halves),
        "No forgeries": (whole.where(whole.probes["kind"] != SKILLED), halves),
        "Five signatures each": (enrolment, halves),
        f"The same, of {HANDFUL} people": (enrolment, handfuls),
    }
    cells = {}
    for words, (trials, groups) in folders.items():
        rates = []
        for group in groups:
            seen = trials.where(np.isin(trials.probes["writer"], group))
            calibration = fit_site(recipe, PRESSURE, seen, one_sitting=trials is enrolment)
            unseen = whole.where(~np.isin(whole.probes["writer"], group))
            admitted = unseen.scores_by(calibration) >= calibration.thresholds[recipe.security]
            rates.append(
                [100 * admitted[unseen.probes["kind"] == kind].mean() for kind in (GENUINE, SKILLED)]
            )
        owners, forgers = np.mean(rates, axis=0)
        cells[words] = f"{100 - owners:.1f} / {forgers:.1f}"
    return cells


def table(recipe, trials_by_corpus):
    unset = replace(
        recipe, calibrations={v: replace(c, thresholds={}) for v, c in recipe.calibrations.items()}
    )
    rows = [["Recipe", "The folder had", *(f"`{name}`" for name in trials_by_corpus)]]
    for words, start in (("Shipped", recipe), ("Without thresholds", unset)):
        columns = [measure(start, *trials) for trials in trials_by_corpus.values()]
        rows += [[words, folder, *(column[folder] for column in columns)] for folder in columns[0]]
    return markdown(rows)


@click.command()
@click.argument("corpora", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--method", default="fused", type=click.Choice(METHODS))
@click.option("--writers", default=30, show_default=True, help="How many of each corpus's writers to use.")
def main(corpora, method, writers):
    recipe = shipped_recipe(method)
    click.echo(table(recipe, {path.name: trials_of(recipe, load_corpus(path)[:writers]) for path in corpora}))


if __name__ == "__main__":
    main()
