"""Every trial as a row of a CSV file, for other tools to read."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from edgesig.matching.attempt import VerdictState
from edgesig.private import write_private
from edgesig.training.evaluation.assessment import Assessment
from edgesig.training.evaluation.protocol import KIND_NAMES

HEADINGS = ("writer", "probe", "kind", "score", "state", "reason", "method", "repeat")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def write_scores(columns: Mapping[str, Assessment], path: Path) -> None:
    """The file is private, as it names the people who are easiest to forge."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(HEADINGS)
    for name, assessment in columns.items():
        table.writerows(_rows(name, assessment))
    write_private(path, text.getvalue().encode(errors="backslashreplace"))


def _rows(method: str, assessment: Assessment) -> Iterator[tuple[object, ...]]:
    scores, thresholds = assessment.scores.tolist(), assessment.thresholds.tolist()
    trials = zip(
        assessment.probes.tolist(), assessment.inks, scores, thresholds, assessment.reasons, strict=True
    )
    for (writer, repeat, kind), ink, score, threshold, reason in trials:
        yield (
            _as_text(assessment.everyone[writer].name),
            _as_text(assessment.corpus.files[ink]),
            KIND_NAMES[kind],
            score if math.isfinite(score) else None,
            _state(score, threshold),
            reason,
            _as_text(method),
            repeat,
        )


def _state(score: float, threshold: float) -> VerdictState | None:
    if not math.isfinite(score):
        return VerdictState.RETRY
    if not math.isfinite(threshold):
        return None
    return VerdictState.MATCH if score >= threshold else VerdictState.NO_MATCH


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
