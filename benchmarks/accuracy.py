"""`make accuracy`: prints every figure with its interval, and rewrites the tables in docs/accuracy.md."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks import accuracy_replays
from benchmarks.calibration import calibrated
from benchmarks.folds import FITTED, MAIN, RUNS, SHARED_EVIDENCE, Run, kept, load_corpora, unseen_trials
from benchmarks.pages import markdown, rewritten
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.training.evaluation.protocol import GENUINE, SKILLED
from edgesig.training.evaluation.rates import error_rates

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
FOLDS = 5
AT_THRESHOLD = ("frr", "skilled_far", "random_far", "worst_tenth_frr")


class Study:
    """One method, calibrated without a corpus, and without each fifth of every corpus's writers."""

    def __init__(self, method, trials, names):
        self.trials, recipe = trials, shipped_recipe(method)
        fitted = {key: each for key, each in trials.items() if key[0] in FITTED}
        self.without_corpus = {
            name: calibrated(recipe, {key: each for key, each in fitted.items() if key[1] != name})
            for name in names
        }
        self.without_fold = [
            calibrated(
                recipe, {key: t.where(t.probes["writer"] % FOLDS != fold) for key, t in fitted.items()}
            )
            for fold in range(FOLDS)
        ]

    def on_unseen_corpus(self, run, name):
        trials, recipe = self.trials[run, name], self.without_corpus[name]
        return error_rates(trials.probes, trials.scores(recipe), trials.thresholds(recipe))

    def by_fold(self, trials, level="balanced"):
        recipes, fold = [r.with_security(level) for r in self.without_fold], trials.probes["writer"] % FOLDS
        return [
            np.choose(fold, [get(recipe) for recipe in recipes]) for get in (trials.scores, trials.thresholds)
        ]

    def on_unseen_writers(self, run, name, level="balanced"):
        trials = self.trials[run, name]
        return error_rates(trials.probes, *self.by_fold(trials, level))

    def early(self, name):
        """The share of accepted owners let in at a lift, and false accepts with and without those tests."""
        trials = self.trials[MAIN, name]
        kinds, checks = trials.probes["kind"], trials.checks
        lifted = checks.copy()
        lifted["at_lift"] = True  # a file may end with the pen down, but a person lifts it
        lifts, ends = (
            np.greater_equal(*self.by_fold(replace(trials, checks=tests)))
            for tests in (lifted, checks[~checks["at_lift"]])
        )
        either = lifts | ends
        share = 100 * lifts[kinds == GENUINE].sum() / either[kinds == GENUINE].sum()
        impostors = kinds != GENUINE
        return (
            f"{share:.0f}%",
            f"{either[impostors].sum()}, {ends[impostors].sum()} of {(kinds == SKILLED).sum()} forgeries",
        )


def with_interval(rate):
    return f"{rate.value:.1f} ({rate.low:.1f}–{rate.high:.1f})"


def plain(rates, keys):
    return " / ".join(
        f"{np.mean([each[key].value for each in rates]):.{2 if 'random' in key else 1}f}" for key in keys
    )


def across(label, rates, keys):
    return [*label, *(plain([each], keys) for each in rates), plain(rates, keys)]


def tables(studies, names):
    found = {
        "eer": [["Method", "References", *names, "Mean", "Other writers"]],
        "threshold": [
            ["Method", "Corpus", "FRR", "Skilled FAR", "Other-writer FAR", "FRR of the worst tenth"]
        ],
        "levels": [["Method", "Level", *names, "Mean"]],
        "unseen": [["Method", *names, "Mean"]],
        "early": [["Corpus", "Accepted at a lift", "False accepts with and without early tests"]],
    }
    for method, study in studies.items():
        for run in (MAIN, Run(choice="random")):
            rates = [study.on_unseen_corpus(run, name) for name in names]
            eers = [with_interval(each["skilled_eer"]) for each in rates]
            mean = np.mean([each["skilled_eer"].value for each in rates])
            found["eer"].append(
                [f"`{method}`", run.choice, *eers, f"**{mean:.2f}**", plain(rates, ["random_eer"])]
            )
        found["unseen"].append(
            across([f"`{method}`"], [study.on_unseen_corpus(MAIN, n) for n in names], AT_THRESHOLD[:3])
        )
        if method == "dtw":
            continue
        for name in names:
            rates = study.on_unseen_writers(MAIN, name)
            found["threshold"].append(
                [f"`{method}`", name, *(with_interval(rates[key]) for key in AT_THRESHOLD)]
            )
        for level in SECURITY_LEVELS:
            rates = [study.on_unseen_writers(MAIN, name, level) for name in names]
            found["levels"].append(across([f"`{method}`", level], rates, AT_THRESHOLD[:3]))
        found[method] = [["Condition, references", *names, "Mean"]]
        for run in RUNS:
            found[method].append(
                across([str(run)], [both(study, run, n) for n in names], ["skilled_eer", *AT_THRESHOLD[:2]])
            )
    found["early"] += [[name, *studies["fused"].early(name)] for name in names]
    return found


def both(study, run, name):
    at_threshold = study.on_unseen_writers(run, name)
    return study.on_unseen_corpus(run, name) | {key: at_threshold[key] for key in AT_THRESHOLD}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder):
    corpora = load_corpora(folder)
    trials = unseen_trials(corpora, RUNS)
    studies = {method: Study(method, trials, list(corpora)) for method in SHARED_EVIDENCE}
    rows = []
    for method, study in studies.items():
        for (run, name), each in trials.items():
            rates = both(study, run, name)
            rows.append([method, run, name, *map(with_interval, rates.values()), len(each.unenrolled)])
    click.echo(markdown([["method", "run", "corpus", *rates, "not enrolled"], *rows]))

    found = tables(studies, list(corpora)) | {
        "replays": kept("replays", lambda: accuracy_replays.table(corpora))
    }
    page = rewritten(PAGE.read_text(encoding="utf-8"), {name: markdown(rows) for name, rows in found.items()})
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
