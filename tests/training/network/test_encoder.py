import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from edgesig.cli.main import cli
from edgesig.demo.generated import write_enrolment_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.dtw import Tracks, Warp, cosine
from edgesig.matching.encoder import STRIDE, Encoder
from edgesig.training.encoder.lessons import REFERENCES
from edgesig.training.encoder.network import MEMBERS, MEMORY, Network
from edgesig.training.encoder.training import episode_distances

FEATURES = len(shipped_recipe("neural").features)
torch.manual_seed(0)
NETWORK = Network(FEATURES).eval()
MODEL = NETWORK.to_onnx()


def frames(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, FEATURES)).astype(np.float32)


def encoder():
    return Encoder(MODEL, list(range(FEATURES)))


def edgesig(*words):
    result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@given(st.integers(1, 70))
def test_onnx_agrees_with_torch_in_chunks_of_any_size(chunk):
    inputs, running = frames(101), encoder()
    codes = np.concatenate(
        [c for at in range(0, 101, chunk) if len(c := running.push(inputs[at : at + chunk]))]
    )
    seen = np.concatenate([np.zeros((MEMORY, FEATURES), np.float32), inputs[::STRIDE]])
    expected = NETWORK(torch.from_numpy(seen)).detach().flatten(1).numpy() / np.sqrt(len(MEMBERS))
    np.testing.assert_allclose(codes, expected, atol=1e-5)


def test_training_measures_the_distance_of_the_door(monkeypatch):
    monkeypatch.setattr("edgesig.training.encoder.network.MEMBERS", MEMBERS[-1:])
    network = Network(FEATURES).eval()
    signatures = [frames(count, count) for count in (40, 62, 51, 90, 21)]
    codes = [Encoder(network.to_onnx(), list(range(FEATURES))).push(each) for each in signatures]
    trained = episode_distances(network, [each[::STRIDE] for each in signatures], "cpu").detach().numpy()
    tracks = Tracks(codes[:REFERENCES])
    for probe, distances in zip(codes, trained, strict=True):
        warp = Warp(tracks, cosine(tracks))
        warp.push(probe)
        assert distances[:, 0] == pytest.approx(warp.distances(), abs=1e-4)


def test_a_trained_encoder_is_reproducible_and_reaches_a_verdict(tmp_path):
    people = write_enrolment_folder(tmp_path / "people", {f"user{n}": n for n in range(5)}, 7, forgeries=2)
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        edgesig("train-encoder", people, "-o", tmp_path / f"{name}.json", "--steps", 10, "--seed", seed)
    a, b, c = ((tmp_path / f"{name}.onnx").read_bytes() for name in "abc")
    assert a == b != c

    recipe, bundle, key = tmp_path / "a.json", tmp_path / "site.bundle", ("--key", tmp_path / "key")
    refusal = CliRunner().invoke(
        cli, list(map(str, ["export", people, "-o", bundle, "--recipe", recipe, *key]))
    )
    assert "no thresholds" in refusal.output
    edgesig("calibrate", people, "--recipe", recipe, "-o", recipe)
    edgesig("export", people, "-o", bundle, "--recipe", recipe, *key)
    lines = edgesig("score", bundle, "user0", people / "user0/1.csv", people / "user1/1.csv", "--json", *key)
    assert [json.loads(line)["state"] for line in lines.splitlines()] == ["match", "no_match"]
