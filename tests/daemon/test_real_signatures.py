"""The door, `VerifyInk`, `edgesig score` and the library agree on real signatures."""

import json
import shutil

import pytest
import varlink
from click.testing import CliRunner

from edgesig import enroll, verify
from edgesig.cli.main import cli
from edgesig.formats.folders import scan_folder
from edgesig.formats.signatures import read_signature
from edgesig.protocol.varlink import VERIFIER
from tests.support.data import shared
from tests.support.signers import as_json

WRITERS = 3


def edgesig(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def enrolled_at_a_door(corpus, start_door, tmp_path):
    writers = scan_folder(shared("corpora", corpus))[:WRITERS]
    for writer in writers:
        (tmp_path / "people" / writer.name).mkdir(parents=True)
        for path in writer.genuine[:5]:
            shutil.copy(path, tmp_path / "people" / writer.name)
    bundle, key = tmp_path / "bundle", tmp_path / "key"
    edgesig("export", tmp_path / "people", "-o", bundle, "--key", key)
    door = start_door(bundle, tmp_path / "key.kiosk", lockout_failures=100, slowdown_failures=100)
    return writers, bundle, key, door


@pytest.mark.parametrize("corpus", ["mcyt-50", "susig-visual"])
def test_the_library_gives_the_verdicts_of_score_and_of_a_daemon_that_learns(corpus, start_door, tmp_path):
    writers, bundle, key, door = enrolled_at_a_door(corpus, start_door, tmp_path)
    seen = set()
    for writer in writers:
        template = enroll(writer.genuine[:5])
        probes = [writer.genuine[0], *writer.genuine[5:15], writer.genuine[5], *writer.forged[:5]]
        lines = edgesig("score", bundle, writer.name, *probes, "--key", key, "--json").splitlines()
        for path, line in zip(probes, map(json.loads, lines), strict=True):
            result = verify(template, path, learn=False)
            assert (result.state, result.score, result.reason) == (
                line["state"],
                line["score"],
                line["reason"],
            )
        failures = 0
        with door.client() as client:
            for path in probes:
                result = verify(template, path, failures=failures)
                template, failures = result.template, 0 if result else failures + 1
                answer = client.call("VerifyInk", user=writer.name, samples=as_json(read_signature(path)))
                assert answer["state"] == result.state, path
                seen.add((result.state, result.reason))
    assert seen >= {("match", None), ("no_match", None), ("no_match", "replay")}


def test_mcyt_through_a_pseudo_terminal_gets_the_verdicts_of_its_files(start_door, tmp_path):
    writers, bundle, key, door = enrolled_at_a_door("mcyt-50", start_door, tmp_path)

    of_files, at_the_door = {}, {}
    with varlink.Client(f"unix:{door.socket}") as client, client.open(VERIFIER) as verifier:
        for writer in writers:
            probes = [*writer.genuine[5:10], *writer.forged[:5]]
            lines = edgesig("score", bundle, writer.name, *probes, "--key", key, "--json").splitlines()
            for path, line in zip(probes, lines, strict=True):
                of_files[path] = json.loads(line)["state"]
                for reply in verifier.Verify(writer.name, _more=True):
                    if reply["state"] == "ready":
                        door.play(read_signature(path))
                at_the_door[path] = reply["state"]
    assert at_the_door == of_files
    assert set(of_files.values()) == {"match", "no_match"}
