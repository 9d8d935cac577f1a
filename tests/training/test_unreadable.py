import json
import shutil

import pytest

from edgesig.formats.recipes import read_recipe
from tests.support.workstation import run


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        (["calibrate"], lambda result: result["held_out"]["pressure"]),
        (["select", "--criterion", "fisher"], lambda result: result["found"]),
    ],
    ids=["calibrate", "select"],
)
def test_fitting_names_and_counts_an_unreadable_file_and_goes_on(tmp_path, corpus, command, figures):
    folder, recipe = shutil.copytree(corpus, tmp_path / "people"), tmp_path / "site.json"
    (folder / "bob" / "2.csv").write_text("nonsense")
    arguments = [*command, folder, "-o", recipe, "--method", "global-gmm"]
    done = run(tmp_path, *arguments)
    assert "1 unreadable file left out" in done.stdout and done.stderr.count("bob/2.csv") == 1
    assert read_recipe(recipe).calibrated
    (fault,) = figures(json.loads(run(tmp_path, *arguments, "--json").stdout))["unreadable"]
    assert "bob/2.csv" in fault
