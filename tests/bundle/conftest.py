import numpy as np
import pytest

from edgesig.bundle.contents import Person, pack_template
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.writer import write_bundle
from edgesig.formats.recipes import shipped_recipe


@pytest.fixture(scope="session")
def key():
    return SiteKey.from_master(bytes(range(32)))


@pytest.fixture
def write(tmp_path, key):
    """Writes {user: badges}; the nth user's template is {"ink": [n, n + 1, n + 2]}."""

    def write(people, door=None, key=key, sequence=1):
        path = tmp_path / f"{door}.bundle"
        records = (
            Person(name, pack_template({"ink": n + np.arange(3, dtype=np.int16)}), badges)
            for n, (name, badges) in enumerate(people.items())
        )
        write_bundle(path, key, shipped_recipe("dtw"), records, sequence, door)
        return path

    return write


@pytest.fixture
def path(write):
    return write({"Zoë Müller": ("007", "8"), "bob/b": ("7",), "carol": ()})
