"""Trials of each corpus, by a network that was trained on the other corpora.

The measures of `fused` and `compact` are among those of `neural`, so one run holds the evidence of all three.

Every step is kept in build/accuracy, so an interrupted run resumes. Delete that folder after changing code.
"""

import pickle
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from edgesig.formats.recipes import shipped_recipe
from edgesig.private import private_folder, write_private
from edgesig.training.corpus import load_corpus
from edgesig.training.evaluation.trials import join, run_episode
from edgesig.training.network.examples import examples_of
from edgesig.training.parallel import run_all

KEPT = Path(__file__).parents[1] / "build" / "accuracy"
SHARED_EVIDENCE = ("fused", "neural", "compact")


def kept(name, make):
    path = private_folder(KEPT) / f"{name}.pickle"
    if not path.exists():
        write_private(path, pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


class Corpora:
    def __init__(self, folder, fused):
        """`fused` has the settings, and above all the features, of every method whose evidence is shared."""
        self.names = tuple(path.name for path in sorted(folder.iterdir()) if path.is_dir())
        self.writers = cache(lambda name: load_corpus(folder / name))
        self.fused = fused

    def everyone(self):
        return [writer for name in self.names for writer in self.writers(name)]

    def recipe(self, method):
        """The method's settings, with no calibration and no network."""
        recipe = shipped_recipe(method)
        if method in SHARED_EVIDENCE:
            without_dtw = {"feature_weights": {}, "warp_stride": 1} if method == "compact" else {}
            recipe = self.fused.changed(method=method, **without_dtw)
        return replace(recipe, calibrations={}, fitted_on=())

    def network(self, without=None):
        def examples(name):
            return kept(f"examples of {name}", lambda: examples_of(self.fused, self.writers(name)))

        def trained():
            from edgesig.training.network.training import train

            return train(list(map(examples, names))).to_onnx()

        names = [name for name in self.names if name != without]
        return kept(f"network of {', '.join(names)}", trained)

    def trials(self, method, run, name, calibrations=None):
        """A run that learns needs `calibrations`, to decide what is learnt."""
        # Having no ink to rebuild from, `compact` learns in a way of its own.
        if method in SHARED_EVIDENCE and not (run.learn and method == "compact"):
            recipe = replace(self.recipe("neural"), network=self.network(without=name))
        else:
            recipe = self.recipe(method)
        return self.trials_of(replace(recipe, calibrations=calibrations or {}), run, name)

    def trials_of(self, recipe, run, name):
        def run_it():
            return join(run_all(partial(run_episode, recipe), run.episodes(self.writers(name)), str(run)))

        return kept(f"{name}, {run}, {recipe.method}", run_it)
