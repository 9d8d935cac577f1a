"""Charts, as SVG to put inside a page. No writer's name reaches them."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from edgesig.ink.samples import Array
from edgesig.training.evaluation.protocol import GENUINE, RANDOM, SKILLED
from edgesig.training.evaluation.rates import Curve
from edgesig.training.evaluation.summary import Evaluation
from edgesig.training.selection.search import Step

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE, RED, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
COLOURS = (BLUE, RED, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442", GREY)
KINDS = {GENUINE: ("Owners", BLUE), SKILLED: ("Skilled forgeries", RED), RANDOM: ("Other writers", GREEN)}
DET_TICKS = np.array([0.1, 0.5, 1, 2, 5, 10, 20, 40, 60])
DET_EDGE = 0.05  # percent; a rate of zero is drawn here
BINS = 50


def _axes(x_label: str, y_label: str, width: float = 5.4) -> Axes:
    axes = Figure(figsize=(width, 4.2), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8")
    return axes


def _svg(axes: Axes) -> Markup:
    figure, text = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside upper center", ncols=2, frameon=False, fontsize="small")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": axes.get_xlabel()}):
        figure.savefig(
            text, format="svg", dpi=200, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def _deviates(percent: Array | float) -> Array:
    deviates: Array = ndtri(np.clip(percent, DET_EDGE, 100 - DET_EDGE) / 100)
    return deviates


def det_curves(evaluations: Mapping[str, Evaluation]) -> Markup:
    """Several evaluations get a colour each, and their keys as labels. A dot marks the threshold."""
    axes = _axes("Impostors admitted (FAR, %)", "Owners refused (FRR, %)")
    limits = _deviates(DET_EDGE) - 0.05, _deviates(DET_TICKS[-1])
    axes.plot(limits, limits, color=GREY, linewidth=0.6)
    for (name, evaluation), own_colour in zip(evaluations.items(), cycle(COLOURS), strict=False):
        scores, kinds, frr_at = evaluation.scores, evaluation.probes["kind"], evaluation.rates["frr"]
        for kind, key, style in ((SKILLED, "skilled", "-"), (RANDOM, "random", "--")):
            if evaluation.rates[f"{key}_eer"]:
                label, colour = KINDS[kind]
                if len(evaluations) > 1:
                    label, colour = (
                        f"{label}, {name}".replace("$", r"\$"),
                        own_colour,
                    )  # $ would start a formula
                frr, far = Curve(scores[kinds == GENUINE], scores[kinds == kind]).rates()
                axes.plot(_deviates(far), _deviates(frr), style, color=colour, label=label)
                if frr_at and (far_at := evaluation.rates[f"{key}_far"]):
                    axes.plot(_deviates(far_at.value), _deviates(frr_at.value), "o", color=colour)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviates(DET_TICKS), [f"{tick:g}" for tick in DET_TICKS])
    axes.set(xlim=limits, ylim=limits)
    return _svg(axes)


def score_distributions(evaluation: Evaluation, thresholds: Sequence[float]) -> Markup:
    """The outermost scores are gathered in the end bins, so that they do not squeeze the rest."""
    axes = _axes("Score", "Share of probes (%)")
    scored = np.isfinite(evaluation.scores)
    scores, kinds = evaluation.scores[scored], evaluation.probes["kind"][scored]
    ends = [*(np.percentile(scores, [1, 100]) if len(scores) else [0]), *thresholds]
    edges = np.linspace(min(ends) - 1e-3, max(ends) + 1e-3, BINS + 1)
    for kind, (label, colour) in KINDS.items():
        if len(own := scores[kinds == kind].clip(edges[0], edges[-1])):
            shares = 100 * np.histogram(own, edges)[0] / len(own)
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.5, label=label)
    for threshold in thresholds:
        axes.axvline(
            threshold, color="black", linestyle="--", linewidth=1, label=f"Threshold, {threshold:.2f}"
        )
    return _svg(axes)


def refusals_over_time(rates: Sequence[float]) -> Markup:
    axes = _axes("Signatures since enrolment", "Owners refused (%)", width=10.8)
    axes.bar(np.arange(1, len(rates) + 1), rates, color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _svg(axes)


def search_path(steps: Sequence[Step], names: Sequence[str], criterion: str, sign: int) -> Markup:
    axes = _axes("Step: + adds a feature, − removes one", criterion, width=10.8)
    values = sign * np.array([step.value for step in steps])
    added = np.array([step.added for step in steps])
    axes.plot(values, color=GREY, linewidth=1)
    axes.plot(np.flatnonzero(added), values[added], "^", color=BLUE)
    axes.plot(np.flatnonzero(~added), values[~added], "v", color=RED)
    labels = [("+" if step.added else "−") + names[step.feature] for step in steps]
    axes.set_xticks(
        range(len(steps)), labels, rotation=60, ha="right", rotation_mode="anchor", fontsize="small"
    )
    return _svg(axes)


def criterion_against_error(values: Array, errors: Array, sizes: Array, criterion: str) -> Markup:
    axes = _axes(f"{criterion}, selecting writers", "Proxy's EER (%), held-out writers")
    dots = axes.scatter(values, errors, c=sizes, s=9, linewidths=0, rasterized=True)
    axes.figure.colorbar(dots, label="Features in the subset", ticks=MaxNLocator(integer=True))
    return _svg(axes)
