from pathlib import Path

import pytest

from edgesig.errors import EdgesigError
from edgesig.site.settings import read_settings, set_column, set_door

HERE, FILE = Path(), Path("site.toml")


def test_edits_of_the_site_file_keep_its_comments():
    FILE.write_text('# ours\nrefuse_pins = ["lab"]\n[doors]\nfront = "a" # by the lift\nLab = "b"\n')
    set_door(HERE, "Back Door", "pi@back")
    set_door(HERE, "lab", None)
    assert (
        FILE.read_text()
        == '# ours\nrefuse_pins = []\n[doors]\nfront = "a" # by the lift\n"back door" = "pi@back"\n'
    )
    set_column(HERE, "Active?", "active")
    assert read_settings(HERE).columns == {"Active?": "active"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[doors]\nfront = pi", "not TOML"),
        ("[doors]\nfront = 1", "text in quotes"),
        ('[doors]\nfront = "a"\nFront = "b"', "given twice"),
        ('[doors]\nfront = "a"\nlab = "a"', "given twice"),
        ('[doors]\nfront = "a"\nsecurity = "strict"', "above"),
        ('[doors]\nfront = "a"\nnotify = ["json://x"]', "notify must stand above"),
        ('[columns]\nlanguage = "ignore"\nrefuse_pins = ["*"]', "refuse_pins must stand above"),
        ('[doors]\nall = "a"', "could not name"),
        ('securty = "strict"', "unknown setting securty; did you mean security"),
        ('learning = "no"', "true or false"),
        ('timezone = "Berlin"', "Europe/Berlin"),
        ('holidays = ["25/12/2027"]', "holidays"),
        ('refuse_pins = ["lbb"]\n[doors]\nlab = "a"', "did you mean 'lab'"),
        ('[groups.cleaners]\ndoors = ["lab"]\nhours = "late"', "are no hours"),
        ('[groups.cleaners]\ndoors = ["lab"]\nhour = "Mon"', "did you mean hours"),
        ('[columns]\nActive = "actve"', "cannot be 'actve'"),
        ("log_days = 0", "whole number"),
    ],
)
def test_a_faulty_site_file_is_explained(text, cause):
    Path("site.toml").write_text(text)
    with pytest.raises(EdgesigError, match=f"site.toml: .*{cause}"):
        read_settings(HERE)
