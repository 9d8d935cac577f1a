"""The reports: one page each, which loads nothing and runs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from edgesig.matching.features.catalogue import CATALOGUE
from edgesig.private import write_private
from edgesig.training.evaluation.protocol import GENUINE, RANDOM, SKILLED, episodes
from edgesig.training.evaluation.rates import eer, refusals_over_time
from edgesig.training.evaluation.summary import Evaluation, remarks, rows_of
from edgesig.training.reports import charts
from edgesig.training.selection.choice import Selection
from edgesig.training.selection.proposals import IMPOSTOR_OF, PAPER_SIZE
from edgesig.training.selection.proxy import ProxyVerifier
from edgesig.training.selection.search import all_subsets

WORST_WRITERS = 10
CRITERION_NAMES = {
    "eer": "Proxy's softened EER (%)",
    "fisher": "Fisher's J′",
    "mi": "Mutual information (bits)",
}


@dataclass(frozen=True)
class WriterRow:
    name: str
    errors: dict[int, tuple[int, int]]  # by kind of probe: how many were judged wrongly, of how many
    eer: float | None  # with a threshold of the writer's own

    @property
    def trouble(self) -> float:
        return sum(wrong / count for wrong, count in self.errors.values() if count)


def worst_writers(evaluation: Evaluation) -> list[WriterRow]:
    """Without a threshold, errors are counted at the one where the FRR equals the EER."""
    scores, kinds, thresholds = evaluation.scores, evaluation.probes["kind"], evaluation.thresholds
    if not np.isfinite(thresholds).all():
        rate = evaluation.rates["skilled_eer"] or evaluation.rates["random_eer"]
        if rate is None:
            return []
        thresholds = np.percentile(scores[kinds == GENUINE], rate.value, method="higher")
    wrong = ((scores >= thresholds) & np.isfinite(scores)) != (kinds == GENUINE)
    rows = []
    for writer in evaluation.writers:
        own = {kind: (evaluation.probes["writer"] == writer) & (kinds == kind) for kind in charts.KINDS}
        errors = {kind: (int(wrong[chosen].sum()), int(chosen.sum())) for kind, chosen in own.items()}
        impostors = own[SKILLED] if own[SKILLED].any() else own[RANDOM]
        error = (
            eer(scores[own[GENUINE]], scores[impostors]) if own[GENUINE].any() and impostors.any() else None
        )
        rows.append(WriterRow(evaluation.everyone[writer].name, errors, error))
    return sorted((row for row in rows if row.trouble), key=lambda row: -row.trouble)[:WORST_WRITERS]


def write_evaluation(columns: Mapping[str, Evaluation], folder: Path, path: Path) -> None:
    details = [
        {
            "name": name,
            "evaluation": each,
            "distributions": charts.score_distributions(
                each, np.unique(each.thresholds[np.isfinite(each.thresholds)]).tolist()
            ),
            "over_time": each.protocol.learn and charts.refusals_over_time(refusals_over_time(each.refusals)),
            "worst": worst_writers(each),
        }
        for name, each in columns.items()
    ]
    _write("evaluation.html", folder, path, columns=columns, det=charts.det_curves(columns), details=details)


def write_selection(selection: Selection, folder: Path, path: Path) -> None:
    proposals = selection.proposals
    variant, written = next(iter(selection.calibrated.held_out.items()))
    name = CRITERION_NAMES[selection.request.criterion]
    sign = -1 if selection.request.criterion == "eer" else 1

    assert selection.found.recipe and selection.default.recipe
    found = [
        proposals.candidates.index(f) for f in selection.found.recipe.features if f in proposals.candidates
    ]
    subsets = all_subsets(tuple(found[:PAPER_SIZE]))
    planned = [e for e in episodes(written.everyone, written.protocol) if e.writer in selection.found.writers]
    impostor = IMPOSTOR_OF[selection.request.classes]
    proxy = ProxyVerifier(selection.default.recipe, proposals.candidates, planned, impostor)
    values, errors, sizes = np.array(
        [(sign * proposals.criterion(s), proxy.eer(s), len(s)) for s in subsets]
    ).T

    calibration = selection.recipe.calibrations[variant]
    _write(
        "selection.html",
        folder,
        path,
        selection=selection,
        shown=selection.found,
        written=written,
        columns={"Best set found": selection.found, "Default features": selection.default},
        criterion=name,
        sign=sign,
        det=charts.det_curves({"found": selection.found, "default": selection.default}),
        distributions=charts.score_distributions(
            written, [calibration.thresholds[selection.recipe.security]]
        ),
        worst=worst_writers(written),
        search=charts.search_path(proposals.search.steps, proposals.candidates, name, sign),
        scatter=charts.criterion_against_error(values, errors, sizes, name),
        subsets=len(subsets),
        correlation=np.corrcoef(values, errors)[0, 1] if np.ptp(values) and np.ptp(errors) else None,
    )


def _remarks(columns: Mapping[str, Evaluation]) -> dict[str, list[str]]:
    return {
        "warnings": remarks(columns, lambda each: each.warnings),
        "protocol": remarks(columns, lambda each: [each.describe()]),
        "notes": remarks(columns, lambda each: each.notes),
    }


def _write(template: str, folder: Path, path: Path, **values: Any) -> None:
    """The page is private, as it names the people who are easiest to forge."""
    loader = PackageLoader("edgesig.training.reports", ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = pages.get_template(template).render(
        folder=folder.resolve().name, rows_of=rows_of, catalogue=CATALOGUE, remarks=_remarks, **values
    )
    write_private(path, page.encode(errors="replace"))
