import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from edgesig.matching.measures.histogram import chi_squared, histogram
from edgesig.matching.mixture import Mixture
from edgesig.matching.template import pack_mixture, unpack_mixture

seeds = st.integers(0, 2**32 - 1)


@pytest.mark.filterwarnings("ignore")
@given(seeds, st.integers(1, 8), st.sampled_from([1e-3, 1, 1e3]))
def test_densities_agree_with_scikit_learn(seed, components, scale):
    random = np.random.default_rng(seed)
    frames, probes = (random.normal(3, spread, (60, 4)) * scale for spread in (1, 4))
    model = GaussianMixture(components, covariance_type="diag", reg_covar=0.01 * scale**2, random_state=0)
    model.fit(frames)
    mixture = Mixture(model.weights_, model.means_, model.covariances_)
    log_densities, posteriors = mixture.explain(probes)
    assert log_densities == pytest.approx(model.score_samples(probes), rel=1e-6)
    assert posteriors == pytest.approx(model.predict_proba(probes), abs=1e-6)
    stored = unpack_mixture(pack_mixture(mixture)).explain(frames)[0]
    assert stored == pytest.approx(model.score_samples(frames), abs=0.1)


def test_histogram_counts_each_segment_apart():
    posteriors = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], dtype=np.float32)
    assert histogram(posteriors, 1, overlap=False) == pytest.approx([0.75, 0.25])
    assert histogram(posteriors, 2, overlap=False) == pytest.approx([0.5, 0, 0.25, 0.25])
    assert histogram(posteriors, 2, overlap=True) == pytest.approx([0.5, 0, 0.25, 0.25])
    assert histogram(posteriors[::-1], 3, overlap=True) == pytest.approx(np.array([1, 3, 4, 0, 4, 0]) / 12)


def test_chi_squared_follows_the_paper():
    references = np.array([[0.5, 0.5, 0], [1, 0, 0]])
    assert chi_squared(np.array([0.5, 0.5, 0]), references) == pytest.approx([0, 0.25 / 1.5 + 0.5])
