import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.recipes import shipped_recipe, write_recipe
from edgesig.formats.signature_csv import write_csv
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink
from edgesig.private import private_folder
from edgesig.site.exporting import export_folder
from edgesig.site.templates import ScoringMethod
from tests.support import formats


@pytest.fixture
def score(edgesig, export):
    Path("people/users.csv").write_text("user,badge\nal,007\n")
    export()
    write_csv(GeneratedWriter(1).genuine(10), Path("own.csv"))
    write_csv(GeneratedWriter(2).genuine(10), Path("other.csv"))
    write_csv(GeneratedWriter(1).genuine(10)[:3], Path("dot.csv"))
    return lambda *arguments, **expected: edgesig(
        "score", "site.bundle", "--key", "site.key", *arguments, **expected
    )


def test_one_line_a_file_in_order_and_a_fault_spoils_only_its_own(score):
    files = ["./own.csv", "gone.csv", "other.csv", "dot.csv"]
    result = score("al", *files, "--json", exit_code=3)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["file"] for line in lines] == files
    assert [line["state"] for line in lines] == ["match", "error", "no_match", "retry"]
    assert [line["score"] is None for line in lines] == [False, True, False, True]
    assert (
        result.stderr
        == f"edgesig: {lines[1]['reason']}\n"
        == "edgesig: gone.csv: No such file or directory\n"
    )


def test_a_refusal_is_not_a_fault_and_a_badge_names_its_user(score):
    assert score("007", "other.csv").stdout.startswith("other.csv: no_match, score ")


def test_an_unknown_user_is_a_fault(score):
    assert re.search("'8'.* is not enrolled", score("8", "own.csv", exit_code=3).stderr)


def test_an_enrolled_signature_is_refused_as_the_door_would_refuse_it(score):
    write_csv(GeneratedWriter(1).genuine(0), Path("enrolled.csv"))
    assert score("al", "enrolled.csv").stdout == "enrolled.csv: no_match, score 0.000 (replay)\n"


def test_a_changed_bundle_is_a_fault_whoever_it_concerns(score, edgesig):
    content = bytearray(Path("site.bundle").read_bytes())
    content[200] ^= 1
    Path("site.bundle").write_bytes(content)
    inspected = edgesig("inspect", "site.bundle", "--key", "site.key", exit_code=3)
    for result in (score("bo", "own.csv", exit_code=3), inspected):
        assert result.output.startswith("edgesig: site.bundle: ") and result.output.count("\n") == 1


def test_a_pen_without_a_needed_channel_is_refused_by_name(score):
    for number in range(5):
        ink = GeneratedWriter(1).genuine(number)
        ink.column("altitude")[:] = 50 + ink.column("x") / 10
        write_csv(
            Ink(ink.rows, ink.channels | {"altitude"}), private_folder(Path("tilted/al")) / f"{number}.csv"
        )
    write_csv(ink.with_channels(frozenset({"pressure"})), Path("flat.csv"))
    recipe = shipped_recipe("dtw").changed(features=("vx", "vy", "altitude"), feature_weights={})
    write_recipe(replace(recipe, calibrations=shipped_recipe("dtw").calibrations), Path("tilt.json"))
    export_folder(
        Path("tilted"), Path("site.bundle"), Path("site.key"), ScoringMethod(recipe_path=Path("tilt.json"))
    )
    assert re.search("flat.csv: .*altitude", score("al", "flat.csv", exit_code=3).stderr)


@pytest.mark.parametrize("make", [formats.mcyt, formats.signature_pad])
def test_convert_keeps_every_value(edgesig, make):
    Path("in").write_bytes(make())
    edgesig("convert", "in", "-o", "out.csv")
    assert read_signature(Path("out.csv")).samples() == read_signature(Path("in")).samples()


def test_a_failed_conversion_writes_nothing(edgesig):
    Path("in").write_bytes(formats.mcyt()[:-1])
    assert "in: the file is truncated" in edgesig("convert", "in", "-o", "out.csv", exit_code=3).stderr
    assert not Path("out.csv").exists()
