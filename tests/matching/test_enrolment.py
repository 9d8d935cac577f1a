import numpy as np
import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.folders import scan_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.alterations import at_rate, paused, pressed, scaled, thinned, turned
from edgesig.matching.attempt import VerdictState, judge
from edgesig.matching.calibration import usual
from edgesig.matching.enrolment import EnrolmentError, enrol, usable_references
from edgesig.matching.screening import screen
from tests.support.data import shared
from tests.support.inks import OWNER, changed, doodles, dot, hovering, joined, matcher_of, named
from tests.support.steadiness import steady_signatures

GOOD = [OWNER.genuine(n) for n in range(5)]
STRANGERS = [GeneratedWriter(seed).genuine(0) for seed in range(2, 7)]


@pytest.fixture(scope="module")
def people():
    writers = scan_folder(shared("corpora", "mcyt-50"))[:8]
    return [[read_signature(path) for path in writer.genuine[:8]] for writer in writers]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (dot(), "dot"),
        (GOOD[4][:30], "slip"),
        (changed(GOOD[0], x=lambda x: x + 5), "duplicate of 1.csv"),
        (STRANGERS[0], "unlike"),
        (doodles(3)[1], "unlike"),
        (doodles(31)[1], "30 seconds"),
    ],
)
def test_a_bad_reference_is_named_and_leaves_no_trace(bad, reason):
    enrolment = enrol(shipped_recipe(), named([*GOOD[:4], bad]))
    assert list(enrolment.dropped) == ["5.csv"]
    assert reason in enrolment.dropped["5.csv"]
    np.testing.assert_equal(enrolment.template, enrol(shipped_recipe(), named(GOOD[:4])).template)


def test_two_bad_references_do_not_hide_each_other():
    twins = [GeneratedWriter(2).genuine(n) for n in range(2)]
    for bad in (twins, STRANGERS[:2]):
        assert list(screen(named([*bad, *GOOD[:3]]))) == ["1.csv", "2.csv"]


@pytest.mark.parametrize(
    "references", [GOOD[:2], [*GOOD[:2], STRANGERS[0]], [GOOD[0]] * 5, STRANGERS, [dot()] * 5, []]
)
def test_under_three_usable_references_are_refused(references):
    with pytest.raises(EnrolmentError, match="of the 3 signatures needed"):
        enrol(shipped_recipe(), named(references))


@pytest.mark.parametrize(("own", "foreign"), [(5, 5), (3, 5), (4, 4), (8, 3)])
def test_two_people_s_signatures_are_refused_by_name(people, own, foreign):
    first, second = (
        ", ".join(f"{n + 1}.csv" for n in part) for part in (range(own), range(own, own + foreign))
    )
    for index, signatures in enumerate(people):
        with pytest.raises(EnrolmentError, match=f"two people's: {first} against {second};"):
            usable_references(named(signatures[:own] + people[index - 1][:foreign]))


def test_one_person_s_signatures_from_two_visits_enrol():
    for writer in scan_folder(shared("corpora", "susig-visual"))[:12]:
        visits = [read_signature(path) for path in [*writer.genuine[:5], *writer.genuine[-5:]]]
        assert len(usable_references(named(visits))[0]) >= 8


@pytest.mark.parametrize("factor", [0.001, 1000])
def test_screening_needs_no_unit(factor):
    references = [*GOOD, STRANGERS[0], dot(), GOOD[1]]
    assert list(screen(named([scaled(ink, factor) for ink in references]))) == ["6.csv", "7.csv", "8.csv"]


@pytest.mark.parametrize("mistake", ["slip", "stranger", "both"])
def test_a_mistake_at_enrolment_admits_no_stranger_or_doodle(people, mistake):
    for index, own in enumerate(people):
        slip, stranger = own[4][:30], people[index - 1][0]
        bad = {"slip": [slip], "stranger": [stranger], "both": [slip, stranger]}[mistake]
        matcher = matcher_of(own[: 5 - len(bad)] + bad)
        impostors = [other[1] for other in people if other is not own] + doodles(matcher.shortest / 100)
        assert VerdictState.MATCH not in {judge(matcher, ink).state for ink in impostors}


def test_real_owners_get_in_as_people_really_sign(people):
    trials = [(matcher, ink) for own in people for matcher in [matcher_of(own[:5])] for ink in own[5:]]

    def accepted(alter):
        return [judge(matcher, alter(ink)).state is VerdictState.MATCH for matcher, ink in trials]

    plain = accepted(lambda ink: ink)
    assert accepted(lambda ink: joined(dot(), 0.8, ink)) == plain
    assert accepted(lambda ink: hovering(joined(ink, 0.01, dot()[-1:]), 1)) == plain
    assert accepted(lambda ink: scaled(ink, 0.5)) == accepted(lambda ink: scaled(ink, 10)) == plain
    for name, alter in {
        "half pressure": lambda ink: pressed(ink, 0.5),
        "turned": lambda ink: turned(ink, 20),
        "33 Hz": lambda ink: at_rate(ink, 33),
        "400 Hz": lambda ink: at_rate(ink, 400),
        "thinned": lambda ink: thinned(ink, 0.01),
        "a pause": lambda ink: paused(ink, 2.5),
        "a rest": lambda ink: paused(ink, 1, lifted=False),
    }.items():
        assert np.mean(accepted(alter)) >= 0.85, name


def test_a_simple_or_variable_signature_gets_advice():
    def advise(references):
        return enrol(shipped_recipe("dtw"), named(references)).advice

    assert advise(GOOD) == []
    assert "too simple" in advise([ink[:68] for ink in GOOD])[0]
    assert "too variable" in advise(steady_signatures(GOOD[0], 5, variation=5))[0]


def test_a_simple_or_variable_signature_gets_no_laxer_threshold():
    matcher = matcher_of(GOOD)
    checks = []
    judge(matcher, OWNER.forged(0), checks.append)
    evidence, calibration = checks[-1].evidence, matcher.calibration
    for term, edge, beyond in [(usual("dtw"), 1, 1.0), (usual("shape"), 1, 1.0), ("length", 0, -1.0)]:
        limit = calibration.ranges[term][edge]
        assert calibration.score({**evidence, term: limit + beyond}) == calibration.score(
            {**evidence, term: limit}
        )


def test_a_reference_without_pressure_is_named():
    (advice,) = enrol(shipped_recipe("dtw"), named([*GOOD[:4], GOOD[4].with_channels(frozenset())])).advice
    assert advice.endswith("missing in 5.csv")
