"""Cross-validation by writer."""

from collections.abc import Callable

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.calibration import Calibration
from edgesig.training.evaluation.protocol import GENUINE
from edgesig.training.evaluation.trials import Trials

FOLDS = 5


def folds_of(trials: Trials) -> Array:
    """Each probe's fold. Writers who have genuine probes take turns, so that no fold is without."""
    owners = np.unique(trials.probes["writer"][trials.probes["kind"] == GENUINE])
    return np.searchsorted(owners, trials.probes["writer"]) % FOLDS


def cross_validated(
    without: Callable[[int], Calibration], trials: Trials, folds: Array, security: str
) -> tuple[Array, Array]:
    """Each probe's score and threshold, under the calibration that was fitted without its fold."""
    scores, thresholds = np.empty((2, len(folds)))
    for fold in np.unique(folds):
        unseen, calibration = folds == fold, without(int(fold))
        scores[unseen] = trials.where(unseen).scores_by(calibration)
        thresholds[unseen] = calibration.thresholds[security]
    return scores, thresholds
