"""Trials of each corpus, with a world model and an encoder that were fitted to the other corpora.

Every step is kept in build/accuracy, so an interrupted run resumes. Delete that folder after changing code.
"""

import pickle
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.conditions import CONDITIONS
from edgesig.formats.recipes import shipped_recipe
from edgesig.private import private_folder, write_private
from edgesig.training.corpus import load_corpus
from edgesig.training.evaluation.protocol import Protocol, episodes
from edgesig.training.evaluation.trials import run_episodes
from edgesig.training.world import with_world

KEPT = Path(__file__).parents[1] / "build" / "accuracy"
FEW_STRANGERS = 6  # they are half of the work, so only the main run has all 30
SHARED_EVIDENCE = ("fused", "neural", "dtw")  # one run of `neural` holds the measures of all three


class Run(NamedTuple):
    condition: str = "as recorded"
    references: int = 5
    choice: str = "first"

    def __str__(self):
        return f"{self.condition}, {self.references} {self.choice}"


MAIN = Run()
# What weights and thresholds are fitted to.
FITTED = [
    Run(condition, references, choice)
    for condition in ("as recorded", "no pressure")
    for references, choice in ((5, "first"), (5, "random"), (3, "first"), (10, "first"))
]
RUNS = [*FITTED, *(Run(condition) for condition in CONDITIONS if Run(condition) not in FITTED)]


def kept(name, make):
    path = private_folder(KEPT) / f"{name}.pickle"
    if not path.exists():
        write_private(path, pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def load_corpora(folder):
    return {path.name: load_corpus(path) for path in sorted(folder.iterdir()) if path.is_dir()}


def fitted_to(corpora, recipe):
    """The recipe with its world model and its encoder, where it has them, and no thresholds."""
    if "encoder" in recipe.measures:
        from edgesig.training.encoder.training import train

        recipe = recipe.changed(encoder=train(list(corpora.values()), recipe).to_onnx())
    return with_world(recipe, [signer for signers in corpora.values() for signer in signers])


def trials_of(recipe, signers, run, strangers=FEW_STRANGERS):
    planned = episodes(signers, Protocol(run.references, run.choice, strangers=strangers))
    return run_episodes(recipe, [CONDITIONS[run.condition].apply(episode) for episode in planned], str(run))


def unseen_trials(corpora, runs):
    """By run and corpus."""
    neural = shipped_recipe("neural")
    for method in SHARED_EVIDENCE:
        assert shipped_recipe(method).settings() | {"method": "neural"} == neural.settings(), method

    @cache
    def recipe_without(name):
        others = {other: signers for other, signers in corpora.items() if other != name}
        return kept(f"without {name}", lambda: fitted_to(others, neural))

    def trials(run, name):
        strangers = Protocol().strangers if run == MAIN else FEW_STRANGERS
        return kept(f"{name}, {run}", lambda: trials_of(recipe_without(name), corpora[name], run, strangers))

    return {(run, name): trials(run, name) for run in runs for name in corpora}
