"""How many copies pass the replay check, and how many fresh signatures it refuses. Rewrites docs/replays.md.

Run it as `python -m benchmarks.accuracy_replays CORPORA`.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import time
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from benchmarks.copies import COPIES, part
from benchmarks.pages import markdown, rewritten
from edgesig.formats.folders import scan_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.alterations import at_rate, with_last_lift
from edgesig.ink.trace import signature_points
from edgesig.library.core import Enrollee
from edgesig.matching.attempt import Attempt, VerdictState
from edgesig.matching.building import build_template
from edgesig.matching.replay import MAX_HISTORY, History, history_entry
from tests.support.steadiness import steady_signatures

PAGE = Path(__file__).parents[1] / "docs" / "replays.md"
# The constants were chosen on the first, third, fifth... writers of these corpora, who are left out here.
CHOSEN_ON = ("mcyt-50", "susig-visual", "svc2004-task2")
REFERENCES = 5
YEAR_WRITERS, STEADY_WRITERS = 10, 4  # of each corpus
STEADY_HISTORY, STEADY_PROBES = 37, 100


def entries_of(inks):
    return [history_entry(signature_points(ink)) for ink in inks]


def taken_for_copies(references, signatures):
    """For each of one writer's signatures: whether it is refused, with all the others as its history."""
    points = [signature_points(ink) for ink in [*references, *signatures]]
    entries = [b"" if each is None else history_entry(each) for each in points]
    return [
        bool(own) and History(other for other in entries if other != own).has_original_of(probe)
        for probe, own in zip(points[len(references) :], entries[len(references) :], strict=True)
    ]


def refused_in_order(inks, share=1.0, kept=MAX_HISTORY):
    """Whether this first share of each later signature is taken for a copy of those before it."""
    entries = entries_of(inks)
    return [
        History(entries[:number][-kept:]).has_original_of(signature_points(part(inks[number], 0, share)))
        for number in range(REFERENCES, len(inks))
    ]


def with_a_year(inks):
    """No corpus has a year of signatures, so variants of the writer's later ones fill the history."""
    later = inks[REFERENCES:]
    count = MAX_HISTORY // len(later)
    return History(
        entries_of([*inks, *(each for ink in later for each in steady_signatures(ink, count - 1))])
    )


def passes_at_the_pad(inks):
    """Copies of a signature that matched early, played into a live attempt."""
    enrollee = Enrollee(shipped_recipe(), build_template(shipped_recipe(), inks[:REFERENCES]))

    def attempt_with(ink):
        attempt = Attempt(enrollee.matcher(ink.channels))
        attempt.feed(with_last_lift(ink))
        attempt.finish()
        return attempt

    for ink in inks[REFERENCES : REFERENCES + 2]:
        if (accepted := attempt_with(ink)).verdict.state is VerdictState.MATCH:
            door = Enrollee(enrollee.recipe, enrollee.template, history=(accepted.profile(),))
            for kind, copy in COPIES.items():
                yield kind, door.verdict_of(attempt_with(copy(ink))).state is VerdictState.MATCH


def milliseconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - began)


class Findings:
    def __init__(self):
        self.passed, self.refused = (defaultdict(lambda: defaultdict(list)) for _ in range(2))
        self.times = defaultdict(list)

    def try_copies(self, originals, histories):
        for kind, copy in COPIES.items():
            for points in (signature_points(copy(ink)) for ink in originals):
                for column, history in histories.items():
                    self.passed[kind][column].append(not history.has_original_of(points))

    def add_writer(self, corpus, inks, with_year):
        entries = entries_of(inks)
        histories = {corpus: History(entries), "Enrolled only": History(entries[:REFERENCES])}
        if with_year:
            histories["A year"] = with_a_year(inks)
        self.try_copies(inks[:REFERENCES], histories)
        for kind, passed in passes_at_the_pad(inks):
            self.passed[kind]["At the pad"].append(passed)
        for row, refused in {
            "Against all earlier ones": refused_in_order(inks),
            "Against all others": taken_for_copies([], inks),
            "Against the five before": refused_in_order(inks, kept=REFERENCES),
            "Only the first 70% written": refused_in_order(inks, share=0.7),
            "On a pad of 60 Hz": refused_in_order([at_rate(ink, 60) for ink in inks]),
        }.items():
            self.refused[row][corpus] += refused
        for points in map(signature_points, inks[REFERENCES:]):
            self.times["Making an entry"].append(milliseconds(history_entry, points))
            check = histories["Enrolled only"].has_original_of
            self.times["Checking against 5 entries"].append(milliseconds(check, points))

    def add_steady_signer(self, model):
        inks = steady_signatures(model, MAX_HISTORY + STEADY_PROBES)
        entries = entries_of(inks[:MAX_HISTORY])
        self.times[f"Opening {MAX_HISTORY:,} entries"].append(milliseconds(History, entries))
        self.try_copies(inks[:REFERENCES], {"Very steady": History(entries[:STEADY_HISTORY])})
        self.refused["Against all earlier ones"]["Very steady"] += refused_in_order(inks[:STEADY_HISTORY])
        self.refused["Against the five before"]["Very steady"] += refused_in_order(
            inks[:100], kept=REFERENCES
        )
        check = History(entries).has_original_of
        for points in map(signature_points, inks[MAX_HISTORY:]):
            self.refused[f"Against {MAX_HISTORY:,}"]["Very steady"].append(check(points))
            self.times[f"Checking against {MAX_HISTORY:,} entries"].append(milliseconds(check, points))

    def tables(self, corpora):
        def table(title, rows, columns, cell):
            cells = (
                [label, *(cell(row[each]) if row[each] else "" for each in columns)] for label, row in rows
            )
            return markdown([[title, *columns], *cells])

        columns = [*corpora, "Enrolled only", "A year", "At the pad", "Very steady"]
        copies = table(
            "Passes, in percent", self.passed.items(), columns, lambda each: f"{100 * np.mean(each):.1f}"
        )
        columns = [*corpora, "Very steady"]
        fresh = table(
            "Taken for a copy", self.refused.items(), columns, lambda each: f"{sum(each)} of {len(each):,}"
        )
        times = [
            [label, *(f"{ms:.2f}" for ms in np.percentile(each, [50, 95]))]
            for label, each in self.times.items()
        ]
        return {
            "copies": copies,
            "fresh": fresh,
            "times": markdown([["Milliseconds", "Median", "95%"], *times]),
        }


def distinct_signatures(writer):
    """SUSIG holds a few files twice, and those are copies."""
    return list({entries_of([ink])[0]: ink for ink in map(read_signature, writer.genuine)}.values())


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder):
    findings, corpora = Findings(), sorted(path.name for path in folder.iterdir() if path.is_dir())
    for corpus in corpora:
        writers = scan_folder(folder / corpus)
        for number, writer in enumerate(writers[1::2] if corpus in CHOSEN_ON else writers):
            inks = distinct_signatures(writer)
            findings.add_writer(corpus, inks, with_year=number < YEAR_WRITERS)
            if number < STEADY_WRITERS:
                findings.add_steady_signer(inks[0])
    tables = findings.tables(corpora)
    click.echo("\n\n".join(tables.values()))
    PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8"), tables), encoding="utf-8")


if __name__ == "__main__":
    main()
