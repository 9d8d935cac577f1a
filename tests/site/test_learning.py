import time
from pathlib import Path

import numpy as np
import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import wait_until
from edgesig.errors import EdgesigError
from edgesig.matching.attempt import judge
from edgesig.matching.learning import is_near_miss, pack_learnt
from edgesig.matching.matcher import Matcher
from edgesig.protocol.admin import InkState, Learnt
from edgesig.protocol.records import Record, RecordKind, RecordTable
from edgesig.site.keys import records_cipher
from edgesig.site.learning import kept_by_site, template_of, witness
from edgesig.site.opening import open_site
from tests.support.enrolling import attend
from tests.support.kiosks import run
from tests.support.sites import KEY, PEOPLE, SEEDS, new_kiosk, people, signature


def in_use(kiosk, user="ann"):
    return [ink.attempt for page in kiosk.follow(Learnt(user)) for ink in page.inks if ink.in_use]


def read_learnt(user):
    with open_site(PEOPLE) as site:
        return [each for each in kept_by_site(site, KEY, RecordKind.LEARNT, people()[user].id) if each.data]


def teach(kiosk, user="ann"):
    before = in_use(kiosk, user)
    wait_until(lambda: kiosk.submit(user, signature(user)) and in_use(kiosk, user) != before)
    return in_use(kiosk, user)


def test_what_one_door_learns_reaches_the_site_the_others_and_a_new_card(new_clinic):
    clinic, (front, lab) = new_clinic, new_clinic.doors.values()
    teach(front)
    assert "new signatures" not in clinic.publish().stdout
    learnt = in_use(front)
    assert in_use(lab) == learnt == [each.id for each in read_learnt("ann")]
    assert learnt[0] in clinic.run("learnt", "00417").stdout

    with new_kiosk("front") as card:
        clinic.doors["front"] = card
        clinic.connect("front")
        clinic.run("log")  # any sync will do
        assert in_use(card) == learnt

        clinic.disconnect("lab")
        clinic.run("learnt", "--undo", "--since", time.strftime("%Y-%m-%d"), exit_code=3)
        clinic.connect("lab")
        clinic.publish()
        assert in_use(card) == in_use(lab) == read_learnt("ann") == []


def test_learnt_ink_goes_with_a_new_enrolment_and_when_learning_is_turned_off(new_clinic):
    clinic, lab = new_clinic, new_clinic.doors["lab"]
    teach(lab)
    teach(lab, "bob")
    clinic.publish()
    clinic.hire("bob", writer="dana")
    clinic.publish()
    assert in_use(lab, "bob") == read_learnt("bob") == []
    assert in_use(lab)
    clinic.edit("[doors]", "learning = false\n[doors]", "site.toml")
    clinic.publish()
    assert in_use(lab) == in_use(clinic.doors["front"]) == read_learnt("ann") == []


def test_a_door_that_lies_teaches_no_other(clinic):
    ann, ink = people()["ann"], pack_learnt(signature("stranger"))
    forged = Record("forged", ann.id, RecordKind.LEARNT, time.time(), ann.granted.enrolment, True, data=ink)
    with open_site(PEOPLE) as site, site.transaction():
        RecordTable(site.db, records_cipher(KEY)).merge(forged, "front")
    clinic.publish()
    assert in_use(clinic.doors["lab"]) == []


def test_an_undo_covers_what_an_offline_door_has_yet_to_report(clinic):
    teach(clinic.doors["lab"])
    clinic.disconnect("lab")
    clinic.run("learnt", "ann", "--undo", exit_code=3)
    clinic.connect("lab")
    clinic.run("status")
    assert in_use(clinic.doors["lab"]) == in_use(clinic.doors["front"]) == []


def _shaken(ink, seconds):
    """Written with an uneven rhythm."""
    ink.rows[:, 0] += seconds * np.sin(9 * ink.rows[:, 0])
    ink.rows[:, 1:3] += 40 * seconds * np.sin(np.outer(ink.rows[:, 0], [13, 17]))
    return ink


def test_staff_confirm_a_near_miss(new_clinic):
    clinic, (front, lab) = new_clinic, new_clinic.doors.values()
    own = GeneratedWriter(SEEDS["ann"])

    def held():
        return [
            ink.attempt for page in front.follow(Learnt()) for ink in page.inks if ink.state is InkState.HELD
        ]

    with open_site(PEOPLE) as site:
        recipe, template = template_of(site, KEY, people()["ann"])
    shaky = (_shaken(own.genuine(number), number / 1000) for number in range(5, 100))
    ink = next(
        ink
        for ink in shaky
        if judge(Matcher(recipe, template, ink.channels), ink).state == "no_match"
        and is_near_miss(recipe, template, ink)
    )
    assert front.submit("ann", ink) == "no_match"
    (attempt,) = wait_until(held)
    assert "near miss" in clinic.run("learnt", "ann").stdout and attempt not in in_use(lab)
    assert "learnt for ann" in clinic.run("confirm", attempt).stdout
    assert attempt in in_use(lab)
    assert "no door holds that attempt" in clinic.run("confirm", "absent", exit_code=3).stderr


def test_a_signature_before_staff_is_learnt_at_every_door(clinic):
    with pytest.raises(EdgesigError, match="too unlike"):
        witness(PEOPLE, Path("site.key"), "ann", signature("stranger"))
    status, output = attend(
        clinic.doors["lab"].pad, [signature("ann")], "witness", "00417", PEOPLE, "--kiosk", "lab"
    )
    assert status == 0, output
    learnt = read_learnt("ann")[-1]
    assert learnt.vouched and all(learnt.id in in_use(kiosk) for kiosk in clinic.doors.values())
    assert "say what to undo" in run("learnt", "--undo", exit_code=2).stderr
