import unicodedata
from itertools import pairwise
from pathlib import Path

import pytest

from edgesig.cli.drawing import draw
from edgesig.demo.generated import write_enrolment_folder
from edgesig.errors import EdgesigError
from edgesig.formats.folders import scan_folder
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink
from edgesig.matching import screening
from edgesig.site import signature_files
from edgesig.site.enrolling import MAX_REJECTED, EnrolmentSession, Mode, SignatureOutcome
from edgesig.site.signature_files import read_references, save_references
from tests.support.data import shared
from tests.support.enrolling import signatures

PEOPLE = Path("people")
DOT = Ink.from_columns([0, 0.01, 0.02], 5, 5, [1, 1, 0])


def sit(inks, mode=Mode.NEW, user="ann"):
    session = EnrolmentSession(PEOPLE, user, mode)
    remarks = [remark for ink in inks if not session.passed for remark in session.add_signature(ink).remarks]
    session.save()
    return "\n".join(remarks)


def saved(user="ann"):
    return [ink.rows.tolist() for ink in read_references(PEOPLE, user).values()]


def rows(inks):
    return [ink.rows.tolist() for ink in inks]


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def enrolled():
    write_enrolment_folder(PEOPLE, {"ann": 1}, forgeries=1)
    (PEOPLE / "ann/notes.txt").write_text("left-handed")
    return snapshot()


def test_bad_signatures_are_asked_for_again_wherever_they_come():
    good, stranger = signatures(1), signatures(7)[0]
    told = sit([stranger, DOT, good[0], good[0], good[1][:30], *good[1:5], DOT, good[5]])
    assert saved() == rows(good[:5])
    assert told.count("Please sign again") == 5
    assert "drawing 1, since it is unlike the rest" in told and "duplicate" in told


def test_a_signature_can_be_redone_and_nothing_is_saved_before_the_trial():
    good, session = signatures(1, 7), EnrolmentSession(PEOPLE, "ann", Mode.NEW)
    for ink in good[:5]:
        session.add_signature(ink)
    session.redo()
    assert not session.is_trial and session.add_signature(good[5]).outcome is SignatureOutcome.KEPT
    with pytest.raises(EdgesigError, match="has not matched"):
        session.save()
    assert session.add_signature(good[6]).outcome is SignatureOutcome.PASSED
    session.save()
    assert saved() == rows([*good[:4], good[5]])


def test_a_session_that_gets_nowhere_ends():
    with pytest.raises(EdgesigError, match="nothing was saved"):
        sit([DOT] * (MAX_REJECTED + 1))
    assert snapshot() == {}


def test_a_simple_signature_gets_a_warning():
    session = EnrolmentSession(PEOPLE, "ann", Mode.NEW)
    assert "too simple" in [session.add_signature(ink[:68]) for ink in signatures(1, 5)][-1].remarks[-1]
    assert session.advice
    assert "Warning" not in sit(signatures(1))


def test_variable_signatures_get_a_warning(monkeypatch):
    monkeypatch.setattr(screening, "VARIABLE_DISTANCE", 0.01)
    assert "too variable" in sit(signatures(1))


def test_a_failed_trial_is_repeated(enrolled):
    new = signatures(2)
    assert "does not match" in sit([*new[:5], signatures(3)[0], new[5]], Mode.REPLACE)
    assert saved() == rows(new[:5])
    assert (PEOPLE / "ann/notes.txt").read_text() == "left-handed"
    assert len(scan_folder(PEOPLE)[0].forged) == 1
    assert [path.name for path in PEOPLE.iterdir()] == ["ann"]


def test_three_failed_trials_change_nothing(enrolled):
    with pytest.raises(EdgesigError, match="3 trial signatures did not match"):
        sit([*signatures(2, 5), *signatures(3, 3)], Mode.REPLACE)
    assert snapshot() == enrolled


def test_add_keeps_the_earlier_signatures(enrolled):
    earlier, new = saved(), signatures(1, first=10)
    sit(new, Mode.ADD)
    assert saved() == earlier + rows(new[:5])


def test_add_takes_a_real_writers_later_signatures_and_nobody_elses():
    writers = scan_folder(shared("corpora", "mcyt-50"))[:4]
    for owner, stranger in pairwise(writers):
        save_references(PEOPLE, "ann", [*map(read_signature, owner.genuine[:5])], replace=True)
        before = snapshot()
        with pytest.raises(EdgesigError, match="do not go with the enrolled ones"):
            sit(map(read_signature, stranger.genuine), Mode.ADD)
        assert snapshot() == before
        sit(map(read_signature, owner.genuine[15:]), Mode.ADD)


@pytest.mark.parametrize(
    ("root", "user", "mode", "cause"),
    [
        ("people", " ann ", Mode.NEW, "enrolled already$"),
        ("people", "nan", Mode.ADD, "not enrolled"),
        ("people", "gone", Mode.NEW, "revoked in people$"),
        ("people", "Ann", Mode.NEW, "differs only in case"),
        ("people", "417", Mode.REPLACE, "is a badge of 'ann'"),
        ("people", "a\x1b[2J", Mode.NEW, "control character"),
        ("people/revoked.txt/more", "ann", Mode.NEW, "not a folder"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_anyone_signs(enrolled, root, user, mode, cause):
    (PEOPLE / "revoked.txt").write_text("gone\r\n", "utf-8-sig")
    (PEOPLE / "users.csv").write_text("user,badge\nann,00417\n")
    with pytest.raises(EdgesigError, match=cause):
        EnrolmentSession(Path(root), user, mode)


@pytest.mark.parametrize("user", ["../up", "..", "a/b", ".bundles", "CON", "Zoë O'Neil"])
def test_any_name_stays_in_the_folder(user):
    save_references(PEOPLE, user, signatures(1, 3), replace=False)
    assert [writer.name for writer in scan_folder(PEOPLE)] == [user]
    assert list(Path().iterdir()) == [PEOPLE]


def test_replace_covers_every_spelling_of_the_folder():
    for form in ("NFC", "NFD"):
        write_enrolment_folder(PEOPLE, {"x": 1})
        (PEOPLE / "x").rename(PEOPLE / unicodedata.normalize(form, "zoë"))
    save_references(PEOPLE, "zoë", signatures(2, 3), replace=True)
    assert saved("zoë") == rows(signatures(2, 3))


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("step", range(6))
def test_a_save_that_stops_at_any_step_leaves_all_the_old_or_all_the_new(enrolled, monkeypatch, step, killed):
    old, new, steps = saved(), signatures(2, 3), iter(range(99))
    settle = signature_files._settle

    def stopping(function):
        def call(*arguments):
            if next(steps) == step:
                patch.setattr(signature_files, "_settle", (lambda _: None) if killed else settle)
                raise KeyboardInterrupt
            return function(*arguments)

        return call

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", stopping(Path.rename))
        patch.setattr(signature_files, "write_csv", stopping(signature_files.write_csv))
        save_references(PEOPLE, "ann", new, replace=True)
    assert saved() in (old, rows(new)) or (killed and saved() == [])
    EnrolmentSession(PEOPLE, "ann", Mode.REPLACE)
    assert saved() == (rows(new) if step == 5 else old)
    assert [path.name for path in PEOPLE.iterdir()] == ["ann"]


def test_the_drawing_is_upright_and_leaves_the_air_blank():
    corner_and_dot = Ink.from_columns(range(5), [0, 0, 2, 2, 4], [0, 1.5, 1.5, 0, 0], [1, 1, 1, 0, 1])
    assert draw(corner_and_dot, 80) == [":       '", ":...."]
    assert max(map(len, draw(signatures(1)[0], 20))) == 20
