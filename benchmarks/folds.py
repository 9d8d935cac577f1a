"""Trials of each corpus, by networks that were trained on other corpora.

One run holds the measures of `fused`, `neural` and `dtw`, and the outputs of several networks: the one
trained on all the other corpora, and for each of those, one that was trained without it as well. Weights
for a corpus that is left out then come from trials that owe it nothing.

Every step is kept in build/accuracy, so an interrupted run resumes. Delete that folder after changing code.
"""

import pickle
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.calibration import usual
from edgesig.matching.measures.network import Network, output, residuals
from edgesig.matching.measures.table import MEASURES
from edgesig.private import private_folder, write_private
from edgesig.training.corpus import load_corpus
from edgesig.training.evaluation.trials import join, run_episode
from edgesig.training.network.examples import examples_of
from edgesig.training.parallel import run_all

KEPT = Path(__file__).parents[1] / "build" / "accuracy"
SHARED_EVIDENCE = ("fused", "neural", "dtw")


def kept(name, make):
    path = private_folder(KEPT) / f"{name}.pickle"
    if not path.exists():
        write_private(path, pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


class Corpora:
    def __init__(self, folder):
        self.names = tuple(path.name for path in sorted(folder.iterdir()) if path.is_dir())
        self.writers = cache(lambda name: load_corpus(folder / name))
        for method in SHARED_EVIDENCE:
            theirs, ours = (shipped_recipe(each).changed(method="dtw") for each in (method, "fused"))
            assert theirs.changed(measures=()).settings() == ours.changed(measures=()).settings(), method

    def network(self, *without):
        from edgesig.training.network.training import train

        def examples(name):
            return kept(f"examples of {name}", lambda: examples_of(shipped_recipe(), self.writers(name)))

        names = [name for name in self.names if name not in without]
        return kept(f"network of {', '.join(names)}", lambda: train(list(map(examples, names))).to_onnx())

    def trials(self, run, name, calibrations=None):
        """A run that learns needs `calibrations`, of `fused`."""

        def run_it():
            others = [other for other in self.names if other != name and not run.learn]
            networks = {f"without {other}": self.network(name, other) for other in others}
            recipe = shipped_recipe().changed(method="neural", network=self.network(name))
            recipe = replace(recipe, measures=(*recipe.measures, *networks), calibrations=calibrations or {})
            return join(
                run_all(partial(_with_networks, networks, recipe), run.episodes(self.writers(name)), str(run))
            )

        return kept(f"{name}, {run}", run_it)

    def plain_trials(self, recipe, run, name):
        def run_it():
            return join(run_all(partial(run_episode, recipe), run.episodes(self.writers(name)), str(run)))

        return kept(f"{name}, {run}, {recipe.method}", run_it)


def owing_nothing_to(name, trials):
    """Another corpus's trials, as the network that never saw this one scored them."""
    checks = trials.checks.copy()
    checks["network"], checks[usual("network")] = checks[f"without {name}"], checks[usual(f"without {name}")]
    return replace(trials, checks=checks)


class OtherNetwork(Network):
    model = None
    inputs = staticmethod(lru_cache(maxsize=1)(residuals))

    def value(self, probe):
        return output(self.model, self.inputs(probe.alignment))


def _with_networks(networks, recipe, episode):
    for measure, model in (networks | {"network": recipe.network}).items():
        MEASURES[measure] = type(measure, (OtherNetwork,), {"model": model})
    try:
        return run_episode(recipe, episode)
    finally:
        MEASURES["network"] = Network
