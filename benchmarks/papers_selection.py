"""Richiardi, Ketabdar and Drygajlo's two sets of twelve, and their three correlations."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.papers_classifiers import GlobalClassifier, LocalClassifier
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.features.catalogue import CATALOGUE
from edgesig.training.corpus import Corpus
from edgesig.training.evaluation.assessment import assess
from edgesig.training.evaluation.protocol import Protocol
from edgesig.training.parallel import run_all
from edgesig.training.selection.classes import normalised, problems_of
from edgesig.training.selection.fisher import Fisher
from edgesig.training.selection.search import all_subsets, floating_search

METHOD_OF = {"global": "global-gmm", "local": "gmm-world"}
PUBLISHED = {
    "global": ["1", "6", "8", "11", "14", "15", "20", "33", "21", "22", "38", "37 (y)"],
    "local": ["3", "2", "12", "13", "1", "4", "5", "8", "11", "14", "6", "21"],
}
SIZE = 12
LOCAL_SUBSETS = 198
REFITTED_SUBSETS = 10
BATCHES = 32


class Study:
    """The paper's work on its global or its local features."""

    def __init__(self, kind, writers):
        prefix = f"Richiardi {kind} "
        self.numbers = {
            n: f.source.removeprefix(prefix) for n, f in CATALOGUE.items() if f.source.startswith(prefix)
        }
        self.kind, self.everyone, self.names = kind, writers, list(self.numbers)
        self.shipped = shipped_recipe(METHOD_OF[kind])
        self.recipe = self.shipped.changed(
            air=True, normalisation="none", scaling="world", centred=False, world=None
        )
        problems = {c: problems_of(self.recipe, self.names, writers, c) for c in ("users", "forgeries")}
        self.ours = {classes: Fisher(normalised(each)) for classes, each in problems.items()}
        self.literal = {classes: Fisher(normalised(each, tail=0)) for classes, each in problems.items()}
        self.published = tuple(list(self.numbers.values()).index(number) for number in PUBLISHED[kind])
        self.twelve = self._search(self.ours["users"])

    def _search(self, criterion):
        return floating_search(criterion, range(len(self.names)), SIZE).best[SIZE].subset

    def features(self, subset):
        return tuple(self.names[column] for column in subset)

    def table(self):
        def error(recipe):
            protocol = Protocol(choice="random", strangers=0)
            return f"{assess(recipe, Corpus(self.everyone), protocol).rates['skilled_eer'].value:.2f}"

        def row(words, subset):
            listed = ", ".join(f"{self.numbers[name]} `{name}`" for name in self.features(subset))
            recipe = replace(self.recipe, features=self.features(subset), calibrations={})
            return [words, listed, len({*subset} & {*self.published}), error(recipe)]

        return [
            ["Set", "Features, in order of inclusion", "In the paper's", f"EER of `{self.recipe.method}`"],
            row("The paper's", self.published),
            row("Ours", self.twelve),
            row("Literal normalisation", self._search(self.literal["users"])),
            [
                "The shipped recipe",
                ", ".join(f"`{name}`" for name in self.shipped.features),
                "",
                error(replace(self.shipped, calibrations={})),
            ],
        ]

    def classes_on_published(self):
        """How J′ between users correlates with J′ against forgeries over the paper's own twelve."""
        subsets = all_subsets(self.published)
        return [
            _correlation(*([*map(criterion, subsets)] for criterion in criteria.values()))
            for criteria in (self.ours, self.literal)
        ]

    def values(self, criterion, subsets):
        """`subsets` are of the columns of our twelve."""
        return [criterion(tuple(self.twelve[column] for column in subset)) for subset in subsets]


def _errors_of(classifier, subsets, **options):
    return [classifier.eer(subset, **options) for subset in subsets]


def errors_of(classifier, subsets, label, **options):
    size = -(-len(subsets) // BATCHES)
    batches = [subsets[start : start + size] for start in range(0, len(subsets), size)]
    return np.concatenate(list(run_all(partial(_errors_of, classifier, **options), batches, label)))


def _correlation(first, second):
    return f"{np.corrcoef(first, second)[0, 1]:.2f}".replace("-", "−")


def tables(writers):
    overall, local = Study("global", writers), Study("local", writers)
    subsets = all_subsets(tuple(range(SIZE)))
    sample = [subsets[index] for index in np.random.default_rng(0).permutation(len(subsets))[:LOCAL_SUBSETS]]
    classifier = GlobalClassifier(overall.recipe, overall.features(overall.twelve), writers)
    global_errors = errors_of(classifier, subsets, "Global subsets")
    classifier = LocalClassifier(local.recipe, local.features(local.twelve), writers)
    local_errors = errors_of(classifier, sample, "Local subsets")
    refitted = errors_of(classifier, sample[:REFITTED_SUBSETS], "Refitted subsets", refit=True)

    def checks(study, tried, other):
        """With our normalisation, then with the literal one."""
        return [
            _correlation(study.values(criteria["users"], tried), other(criteria))
            for criteria in (study.ours, study.literal)
        ]

    between_classes = checks(
        overall, subsets, lambda criteria: overall.values(criteria["forgeries"], subsets)
    )
    return {
        "global features": overall.table(),
        "local features": local.table(),
        "correlations": [
            ["J′ between users, against", "Subsets", "Ours", "Literal normalisation", "Paper"],
            [
                "EER, global features",
                f"{len(subsets):,}",
                *checks(overall, subsets, lambda _: global_errors),
                "−0.64",
            ],
            ["J′ against forgeries, global features", f"{len(subsets):,}", *between_classes, "0.78"],
            [
                "The same, over the paper's twelve",
                f"{len(subsets):,}",
                *overall.classes_on_published(),
                "0.78",
            ],
            ["EER, local features", len(sample), *checks(local, sample, lambda _: local_errors), "−0.79"],
        ],
        "marginals": [
            ["Subsets", "Mean EER, marginals", "Mean EER, refitted", "Correlation"],
            [
                len(refitted),
                f"{local_errors[: len(refitted)].mean():.2f}",
                f"{refitted.mean():.2f}",
                _correlation(local_errors[: len(refitted)], refitted),
            ],
        ],
    }
