import time
from pathlib import Path

import numpy as np
import pytest
from edgesig.site.learnt import read_learnt

from edgesig.bundle.reader import Bundle
from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import wait_until
from edgesig.errors import EdgesigError
from edgesig.matching.attempt import judge
from edgesig.matching.learning import is_near_miss, pack_learnt
from edgesig.matching.matcher import Matcher
from edgesig.protocol.admin import InkState, KeptInk, Learnt
from edgesig.site import sharing
from edgesig.site.learning import witness
from tests.support.enrolling import attend
from tests.support.kiosks import run
from tests.support.sites import KEY, PEOPLE, SEEDS, new_kiosk, signature


def in_use(kiosk, user="ann"):
    return [ink.attempt for page in kiosk.follow(Learnt(user)) for ink in page.inks if ink.in_use]


def teach(kiosk, user="ann"):
    before = in_use(kiosk, user)
    wait_until(lambda: kiosk.submit(user, signature(user)) and in_use(kiosk, user) != before)
    return in_use(kiosk, user)


def test_what_one_door_learns_reaches_the_folder_the_others_and_a_new_card(new_clinic):
    clinic, (front, lab) = new_clinic, new_clinic.doors.values()
    teach(front)
    assert "new signatures" not in clinic.publish().stdout
    learnt = in_use(front)
    assert in_use(lab) == learnt == [each.id for each in read_learnt(PEOPLE, "ann")]
    assert learnt[0] in clinic.run("learnt", "00417").stdout

    with new_kiosk("front") as card:
        clinic.doors["front"] = card
        clinic.connect("front")
        clinic.run("status")
        assert in_use(card) == learnt

        clinic.disconnect("lab")
        clinic.run("learnt", "--undo", "--since", time.strftime("%Y-%m-%d"), exit_code=3)
        assert "learning to be undone" in clinic.run("status", exit_code=3).stdout
        clinic.connect("lab")
        clinic.publish()
        assert (
            in_use(card) == in_use(lab) == [each.ink for each in read_learnt(PEOPLE, "ann") if each.ink] == []
        )


def test_learnt_ink_goes_with_a_new_enrolment_and_when_learning_is_turned_off(new_clinic):
    clinic, lab = new_clinic, new_clinic.doors["lab"]
    teach(lab)
    teach(lab, "bob")
    clinic.publish()
    clinic.hire("bob", writer="dana")
    clinic.publish()
    assert in_use(lab, "bob") == read_learnt(PEOPLE, "bob") == []
    assert in_use(lab)
    clinic.edit("[doors]", "learning = false\n[doors]", "site.toml")
    clinic.publish()
    assert in_use(lab) == in_use(clinic.doors["front"]) == list(PEOPLE.glob("*/learnt")) == []


def test_a_door_that_lies_teaches_no_other(clinic, monkeypatch):
    def lying(visit, stored):
        enrolment, ink = visit.record.holds["ann"].enrolment, pack_learnt(signature("stranger"))
        return {"ann": [KeptInk("forged", "ann", enrolment, time.time(), InkState.LEARNT, True, True, ink)]}

    monkeypatch.setattr(sharing, "_fetch", lying)
    assert "unlike theirs" in clinic.publish().stderr
    assert [each.ink for each in read_learnt(PEOPLE, "ann")] == [None]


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

    with Bundle(PEOPLE / ".bundles/front.bundle", KEY) as bundle:
        recipe, template = bundle.recipe, bundle.template("ann")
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
    learnt = read_learnt(PEOPLE, "ann")[-1]
    assert learnt.vouched and all(learnt.id in in_use(kiosk) for kiosk in clinic.doors.values())
    assert "say what to undo" in run("learnt", "--undo", exit_code=2).stderr
