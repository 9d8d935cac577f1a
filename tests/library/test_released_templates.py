"""Templates of every format version open, and still know their owner and what they have accepted."""

from pathlib import Path

import pytest

import edgesig
from edgesig.library.storage import VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures" / "templates"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_stored_templates_still_give_the_same_verdicts(version):
    folder = FIXTURES / f"v{version}"
    assert (folder / "fused.template").is_file()
    for path in folder.glob("*.template"):
        template = edgesig.Template.from_bytes(path.read_bytes())
        results = [
            edgesig.verify(template, folder / f"{name}.csv") for name in ("genuine", "stranger", "accepted")
        ]
        verdicts = [(each.state, each.reason) for each in results]
        assert verdicts == [("match", None), ("no_match", None), ("no_match", "replay")], path.name
