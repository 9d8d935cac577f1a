"""A change to many people at once repeats no work for each of them that grows with the site."""

import os
from pathlib import Path
from unittest.mock import patch

import pytest

from edgesig.protocol.tombstones import Tombstones, Withdrawn
from edgesig.site import database
from edgesig.site.opening import open_site
from edgesig.site.operations import changing

HERE, COUNT, FEW = Path(), 40, 5
NAMES = [f"p{number}" for number in range(COUNT)]


def write_roster(names, first_badge):
    """Each row keeps its id, if it has one."""
    roster = Path("users.csv")
    lines = roster.read_text().splitlines() if roster.exists() else ["user,badge,doors", *[",,*"] * COUNT]
    rests = (line.split(",", 2)[2] for line in lines[1:])
    rows = (f"{name},{first_badge + n},{next(rests)}" for n, name in enumerate(names))
    roster.write_text("\n".join([lines[0], *rows]))


def grant_all():
    """Gives the tombstones that are then in force."""
    with open_site(HERE) as site:
        with changing(site) as reading:
            reading.grant(site, *site.people.each())
        assert not reading.problems
        return site.tombstones


@pytest.fixture(autouse=True)
def site(workstation):
    for name in NAMES:
        Path(name).mkdir()
        Path(name, "1.csv").write_text(name)
    Path("site.toml").write_text('[doors]\nfront = "a"\n')
    write_roster(NAMES, 100)
    grant_all()


@pytest.fixture
def indexings():
    with patch.object(database, "Tombstones", wraps=Tombstones) as spy:
        yield spy


def test_many_leavers_are_withdrawn_together(indexings):
    Path("revoked.txt").write_text("\n".join(NAMES))
    assert len(grant_all().of_kind(Withdrawn.PERSON)) == COUNT
    assert indexings.call_count < FEW


def test_many_replaced_badges_are_withdrawn_together(indexings):
    write_roster(NAMES, 900)
    assert len(grant_all().of_kind(Withdrawn.BADGE)) == COUNT
    assert indexings.call_count < FEW


def test_many_folders_are_renamed_from_one_listing():
    write_roster(renamed := [f"new {name}" for name in NAMES], 100)
    with patch.object(os, "listdir", wraps=os.listdir) as listings:
        grant_all()
    assert [Path(name, "1.csv").read_text() for name in renamed] == NAMES
    assert listings.call_count < FEW
