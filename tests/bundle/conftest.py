import numpy as np
import pytest

from edgesig.bundle.contents import pack_template, recipe_part
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import Grant, Part, Policy, TemplatePart
from edgesig.bundle.writer import write_bundle
from edgesig.formats.recipes import shipped_recipe
from edgesig.names import first_person_id
from tests.support.bundles import with_grants


@pytest.fixture(scope="session")
def key():
    return SiteKey.from_master(bytes(range(32)))


@pytest.fixture
def write(tmp_path, key):
    """Writes {user: badges}; the nth user's template is {"ink": [n, n + 1, n + 2]}."""

    def write(people, door=None, key=key, sequence=1):
        path = tmp_path / f"{door}.bundle"
        recipe = Part.of(recipe_part(shipped_recipe("dtw")))
        inks = ({"ink": n + np.arange(3, dtype=np.int16)} for n in range(len(people)))
        templates = [Part.of(TemplatePart(pack_template(ink))) for ink in inks]
        grants = [
            Grant(first_person_id(name), name, badges, enrolment=name, template=template.digest)
            for (name, badges), template in zip(people.items(), templates, strict=True)
        ]
        policy = with_grants(Policy(door, b"", recipe.digest), grants)
        write_bundle(path, key, policy, sequence, [*templates, *map(Part.of, grants), recipe])
        return path

    return write


@pytest.fixture
def path(write):
    return write({"Zoë Müller": ("007", "8"), "bob/b": ("7",), "carol": ()})
