"""`make accuracy`: writes every figure to build/accuracy/report.md, and the main ones to docs/accuracy.md."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks import accuracy_door, accuracy_marks
from benchmarks.calibration import calibrated, fitting_trials
from benchmarks.conditions import CONDITIONS, MAIN, Run
from benchmarks.folds import KEPT, SHARED_EVIDENCE, Corpora, kept
from benchmarks.pages import markdown, rewritten
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE
from edgesig.training.calibration.folds import FOLDS, cross_validated, folds_of
from edgesig.training.evaluation.rates import error_rates

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
AT_THRESHOLD = ("frr", "skilled_far", "random_far", "worst_tenth_frr")
PLAIN_PAD, RANDOM_DRAW, LIVES = Run(pressure=False), Run(choice="random"), Run(learn=True)
# On a pad without pressure, which is the worst case, unless the condition is about pressure.
ALTERED = [Run(condition == "half pressure", condition) for condition in list(CONDITIONS)[1:]]
# `compact` makes its frames as `fused` does, so it is tried only where having no ink could matter.
ALTERED_FOR = {
    "fused": ALTERED,
    "compact": [
        Run(False, condition)
        for condition in ("nothing", "signed at 33 Hz", "enrolled at 33 Hz", "thinned points")
    ],
}


class Study:
    """One method, calibrated without a corpus, and without each fifth of every corpus's writers."""

    def __init__(self, method, corpora):
        recipe, fitted = corpora.recipe(method), fitting_trials(corpora, method)
        self.names = corpora.names
        self.trials = fitted | {
            (run, name): corpora.trials_of(recipe, run, name)
            for run in ALTERED_FOR.get(method, ())
            for name in self.names
            if (run, name) not in fitted
        }
        self.without_corpus = {
            name: calibrated(recipe, {key: each for key, each in fitted.items() if key[1] != name})
            for name in self.names
        }
        self.without_fold = [
            calibrated(recipe, {key: each.where(folds_of(each) != fold) for key, each in fitted.items()})
            for fold in range(FOLDS)
        ]

    def on_unseen_corpus(self, run, name):
        trials, recipe = self.trials[run, name], self.without_corpus[name]
        return error_rates(trials.probes, trials.scores(recipe), trials.thresholds(recipe))

    def on_unseen_writers(self, run, name, level="balanced"):
        trials, variant = self.trials[run, name], PRESSURE if run.pressure else NO_PRESSURE
        calibrations = [recipe.calibrations[variant] for recipe in self.without_fold]
        return error_rates(
            trials.probes, *cross_validated(calibrations.__getitem__, trials, folds_of(trials), level)
        )

    def both(self, run, name):
        at_threshold = self.on_unseen_writers(run, name)
        return self.on_unseen_corpus(run, name) | {key: at_threshold[key] for key in AT_THRESHOLD}

    def row(self, label, rates_of, keys):
        rates = [rates_of(name) for name in self.names]
        return [*label, *(plain([each], keys) for each in rates), plain(rates, keys)]


def with_interval(rate):
    return f"{rate.value:.1f} ({rate.low:.1f}–{rate.high:.1f})"


def plain(rates, keys):
    decimals = {"random_far": 2, "skilled_eer": 2 if len(keys) == 1 else 1}
    return " / ".join(
        f"{np.mean([each[key].value for each in rates]):.{decimals.get(key, 1)}f}" for key in keys
    )


def eer_table(studies, names):
    yield ["Method", "Pad, references", *names, "Mean"]
    for method, study in studies.items():
        for run in (MAIN, PLAIN_PAD, RANDOM_DRAW):
            yield study.row([f"`{method}`", run], partial(study.on_unseen_corpus, run), ["skilled_eer"])


def level_table(studies, names):
    yield ["Method", "Threshold", *names, "Mean"]
    for method, study in studies.items():
        rows = {
            f"`{level}`": partial(study.on_unseen_writers, MAIN, level=level) for level in SECURITY_LEVELS
        }
        rows["`balanced`, no pressure"] = partial(study.on_unseen_writers, PLAIN_PAD)
        rows["`balanced`, fitted without that corpus"] = partial(study.on_unseen_corpus, MAIN)
        for label, rates_of in rows.items():
            yield study.row([f"`{method}`", label], rates_of, AT_THRESHOLD[:3])


def condition_table(studies, names):
    yield ["Method", "What differs", "EER", "Owners refused", "Forgeries admitted, worst corpus"]
    for method, runs in ALTERED_FOR.items():
        for run in runs:
            rates = [studies[method].both(run, name) for name in names]
            worst = max(each["skilled_far"].value for each in rates)
            cells = plain(rates, ["skilled_eer"]), plain(rates, ["frr"]), f"{worst:.1f}"
            yield [f"`{method}`", run.condition, *cells]


def life_table(studies, names):
    yield ["Method", "Door", *names, "Mean"]
    for method, study in studies.items():
        for label, run in (("Without learning", MAIN), ("Over a life", LIVES)):
            rates_of = partial(study.on_unseen_writers, run)
            yield study.row([f"`{method}`", label], rates_of, ["frr", "worst_tenth_frr", "skilled_far"])


def full_table(studies):
    yield [
        "Method",
        "Run",
        "Corpus",
        "EER",
        "EER, other writers",
        "FRR",
        "FAR",
        "FAR, other writers",
        "Worst tenth",
        "Not enrolled",
    ]
    for method, study in studies.items():
        for (run, name), each in study.trials.items():
            yield [
                method,
                run,
                name,
                *map(with_interval, study.both(run, name).values()),
                len(each.unenrolled),
            ]


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder):
    corpora = Corpora(folder, shipped_recipe())
    names, studies = corpora.names, {method: Study(method, corpora) for method in SHARED_EVIDENCE}
    writers = {name: corpora.writers(name) for name in names}
    main_tables = {
        "eer": eer_table(studies, names),
        "levels": level_table(studies, names),
        "conditions": condition_table(studies, names),
        "lives": life_table(studies, names),
        "teaching": kept("teaching", lambda: accuracy_door.teaching_table(writers)),
        "pad": kept("pad", lambda: accuracy_door.pad_table(writers)),
    }
    blocks = {name: markdown(list(rows)) for name, rows in main_tables.items()}
    PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8"), blocks), encoding="utf-8")
    blocks["generated marks"] = markdown(kept("marks", accuracy_marks.table))
    blocks["every run, with 95% intervals"] = markdown(list(full_table(studies)))
    report = "\n\n".join(f"## {name}\n\n{table}" for name, table in blocks.items())
    (KEPT / "report.md").write_text(f"# Accuracy\n\n{report}\n", encoding="utf-8")
    click.echo(report)


if __name__ == "__main__":
    main()
