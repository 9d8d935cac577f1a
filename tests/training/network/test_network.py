import numpy as np
import pytest
import torch

from edgesig.formats.recipes import read_recipe, shipped_recipe
from edgesig.matching.measures.network import output
from edgesig.training.corpus import load_corpus
from edgesig.training.network.examples import examples_of
from edgesig.training.network.training import train
from tests.support.workstation import run


@pytest.fixture
def examples(corpus):
    return examples_of(shipped_recipe(), load_corpus(corpus))


def test_onnx_gives_what_torch_gives(examples):
    network = train([examples], steps=10)
    for residuals in (examples[0].genuine[0], examples[1].forged[0][:1]):
        expected = network(torch.from_numpy(residuals).float()).mean().item()
        assert output(network.to_onnx(), residuals.astype(np.float32)) == pytest.approx([expected], abs=1e-4)


def test_the_same_seed_gives_the_same_file(examples):
    first, again, other = (train([examples], 10, seed).to_onnx() for seed in (1, 1, 2))
    assert first == again != other


def test_training_parts_an_unseen_writers_forgeries_from_their_signatures(examples):
    model = train([examples[:-4]], steps=60).to_onnx()
    genuine, forged = (
        [output(model, residuals.astype(np.float32))[0] for residuals in part]
        for part in (examples[-1].genuine, examples[-1].forged)
    )
    assert max(genuine) < min(forged)


def test_a_trained_network_has_no_threshold_until_it_is_calibrated(corpus, tmp_path):
    recipe = tmp_path / "mine.json"
    run(tmp_path, "train-network", corpus, "-o", recipe, "--steps", 20)
    assert (read_recipe(recipe).method, read_recipe(recipe).calibrated) == ("neural", False)
    run(tmp_path, "calibrate", corpus, "--recipe", recipe, "-o", recipe)
    assert read_recipe(recipe).calibrated
