"""The door and `edgesig score` agree on real signatures."""

import json
import shutil

import varlink
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.formats.folders import scan_folder
from edgesig.formats.signatures import read_signature
from edgesig.protocol.varlink import VERIFIER
from tests.support.data import shared

WRITERS = 3


def edgesig(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_mcyt_through_a_pseudo_terminal_gets_the_verdicts_of_its_files(start_door, tmp_path):
    writers = scan_folder(shared("corpora", "mcyt-50"))[:WRITERS]
    for writer in writers:
        (tmp_path / "people" / writer.name).mkdir(parents=True)
        for path in writer.genuine[:5]:
            shutil.copy(path, tmp_path / "people" / writer.name)
    bundle, key = tmp_path / "bundle", tmp_path / "key"
    edgesig("export", tmp_path / "people", "-o", bundle, "--key", key)
    door = start_door(bundle, tmp_path / "key.kiosk", lockout_failures=100, slowdown_failures=100)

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
