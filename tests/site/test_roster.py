import time
from datetime import datetime
from pathlib import Path

import pytest
from edgesig.site.access import read_access
from edgesig.site.roster_edit import (
    Conflict,
    Details,
    add_person,
    preview,
    read_details,
    remove_from_roster,
    save_details,
)

from edgesig.errors import EdgesigError
from edgesig.site.dates import read_period
from edgesig.site.settings import read_site, set_door, set_setting

HERE, ROSTER = Path(), Path("Users.CSV")
USERS = ["bob", "cy", "dee", "Zoë"]
CLEAN = 'user,badge,doors\nZoë,007,"front; lab"\nbob,7,front\nbob,8,\ncy,,*\n'


@pytest.fixture(autouse=True)
def site(workstation):
    for user in USERS:
        Path(user).mkdir()
    Path("site.toml").write_text('# ours\n[doors]\nfront = "a" # by the lift\nLab = "b"\n')


def read(content):
    ROSTER.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_access(HERE)


def admitted(access, door):
    return {user: list(grant.badges) for user, grant in access.grants(door, time.time()).items()}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Staff, 2025\n,,\n" + CLEAN.replace("user,badge,doors", " User , BADGE , Doors, Phone") + ",,\n",
        CLEAN.replace("ë", "e\u0308").replace("; lab", "\nLab"),
        CLEAN.replace("007", '="007"'),
    ],
)
def test_badges_and_doors_as_a_spreadsheet_saves_them(content):
    access = read(content)
    assert access.problems == []
    assert admitted(access, None) == {"Zoë": ["007"], "bob": ["7", "8"], "cy": [], "dee": []}
    assert admitted(access, "front") == {"Zoë": ["007"], "bob": ["7", "8"], "cy": []}
    assert admitted(access, "lab") == {"Zoë": ["007"], "cy": []}


def test_without_a_list_of_doors_everyone_is_admitted():
    assert list(admitted(read_access(HERE), "front")) == USERS
    assert list(admitted(read("user,badge,Room,Start date\nbob,1,555,01/02/2019"), "front")) == USERS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "dee,007,", "line 2: the badge '007' is given twice; line 6 gives it to 'dee'"),
        (CLEAN + "dee,bob,", "line 6: the badge 'bob' is also another user's name"),
        (CLEAN + "dee,1.23457E+11,", "line 6: a spreadsheet has rounded the badge"),
        (CLEAN + "dee,417.0,", "line 6: a spreadsheet has made a number of the badge"),
        (CLEAN + ",9,", "line 6: a name cannot be empty"),
        (CLEAN + "dee,9,front,lab", "line 6: dee: 4 values under 3 headings"),
        (CLEAN.encode("cp1252"), "line 2: the text is not UTF-8"),
        (CLEAN.replace("doors", "allowed doors"), "the column 'allowed doors' is unknown"),
        (CLEAN.replace("badge", "card"), "its header lacks the column 'badge'"),
        ("user,badge,doors,except\nbob,1,*,lab", "the column 'except' is unknown"),
        ("user,badge,Untill\nbob,1,2020-01-01", "the column 'Untill' is unknown"),
        ("user,badge,Contract ends\nbob,1,2020-01-01", "the column 'Contract ends' is unknown"),
        ("user,badge,Start date\nbob,1,01/02/2090", "the column 'Start date' is unknown"),
        ("user,badge,Active\nbob,1,No\ncy,2,yes", "line 2: bob: 'Active' says 'No'"),
        ("user,badge,until\nbob,1,Easter", "line 2: bob: 'Easter' is not a date"),
    ],
)
def test_refusals_name_file_line_and_cause(content, cause):
    (problem,) = read(content).problems
    assert f"Users.CSV: {cause}" in problem.text


def test_a_row_under_a_wrong_name_does_not_leave_its_person_without_dates():
    access = read("user,badge,until\nBob,1,2020-01-01\neve,2,")
    assert "did you mean 'bob'" in access.problems[0].text and "bob" not in admitted(access, "lab")
    assert access.warnings == ["eve: listed in Users.CSV, but has no folder of signatures; left out"]


@pytest.mark.parametrize(
    "typed",
    [
        "2027-03-31",
        "2027/3/31",
        "31/03/2027",
        "3/31/2027",
        "31.3.2027",
        "31/03/27",
        "31 March 2027",
        "31st Mar 2027",
        "Mar 31, 2027",
        "31-Mar-27",
        "Wed 31 Mar 2027",
        "2027-03-31 00:00:00",
        "20270331",
    ],
)
def test_a_last_day_counts_however_it_is_typed(typed):
    assert read_period("", typed).end == datetime(2027, 4, 1).timestamp()


def test_times_and_the_order_of_day_and_month():
    assert (
        read_period("01/02/2027", "1/2/2027 5:30 pm", "day-first").end
        == datetime(2027, 2, 1, 17, 30).timestamp()
    )
    assert read_period("01/02/2027", "never", "month-first").start == datetime(2027, 1, 2).timestamp()
    assert read_period("", "9999-12-31").end is None


@pytest.mark.parametrize(
    "typed", ["01/02/2027", "27-03-28", "46477", "March", "31/02/2027", "2027", "1900-01-01", "tbc"]
)
def test_a_date_is_never_guessed(typed):
    with pytest.raises(EdgesigError, match=typed):
        read_period("", typed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_leavers_as_an_editor_saves_them(encoding):
    Path("revoked.txt").write_bytes('Name\r\nzoe\u0308 \r\n\r\n"bob",\r\n'.encode(encoding))
    assert read_access(HERE).leavers == {"Zoë", "bob"}
    Path("revoked.txt").write_bytes("Zoë\nbob\n".encode("cp1252"))
    access = read_access(HERE)
    assert "not UTF-8" in access.problems[0].text and list(admitted(access, "lab")) == ["cy", "dee"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edits_leave_the_other_bytes_and_cells(encoding):
    before, after = "Staff\r\nuser;Phone;badge;doors\r\n", "bob ; 2; 007;lab\r\n"
    read((before + 'Zoë;555;1;"front\nlab"\r\nZoë;556;2;\r\n' + after).encode(encoding))
    old = read_details(HERE, "Zoë")
    assert old == Details(("1", "2"), ("front", "lab"))
    save_details(HERE, "Zoë", Details(("2", "3"), ("lab",)), old)
    assert ROSTER.read_bytes() == (before + "Zoë;555;3;lab\r\nZoë;556;2;lab\r\n" + after).encode(encoding)
    with pytest.raises(Conflict):
        save_details(HERE, "Zoë", old, old)
    assert remove_from_roster(HERE, "Zoe\u0308") and not remove_from_roster(HERE, "Zoë")
    assert ROSTER.read_bytes() == (before + after).encode(encoding)


@pytest.mark.parametrize("content", [None, "user,badge\nbob,1"])
def test_the_first_limit_on_one_person_takes_nothing_from_the_others(content):
    if content:
        read(content)
    save_details(HERE, "cy", Details(("=1+1",), ("front",), until="2090-01-01"), None)
    access = read_access(HERE)
    assert admitted(access, "front")["cy"] == ["=1+1"] and list(admitted(access, "lab")) == [
        "bob",
        "dee",
        "Zoë",
    ]


def test_an_unclear_roster_is_not_edited():
    read("user,badge,Access\nbob,1,front")
    with pytest.raises(EdgesigError, match="'Access' is unknown"):
        add_person(HERE, "cy", doors=["front"])


def test_a_preview_tells_who_gains_what_and_refuses_what_saving_would():
    read(CLEAN)
    found = preview(HERE, "bob", Details(("7", "8"), ("lab",), until="2090-01-01"))
    assert [(c.door, c.text, c.widens) for c in found] == [
        ("front", "loses this door", False),
        ("lab", "gains this door until 2090-01-01", True),
    ]
    for user, details, cause in [
        ("dee", Details(("0008",)), "already stands for 'bob'"),
        ("dee", Details(doors=("lbb",)), "did you mean 'lab'"),
        ("Bob", Details(), "differs only in case"),
    ]:
        with pytest.raises(EdgesigError, match=cause):
            preview(HERE, user, details)
    add_person(HERE, "bob", "9")
    assert ROSTER.read_text() == CLEAN


def test_edits_of_the_site_file_keep_its_comments():
    set_door(HERE, "Back Door", "pi@back")
    set_door(HERE, "lab", None)
    set_setting(HERE, "learning", False)
    expected = '# ours\nlearning = false\n[doors]\nfront = "a" # by the lift\n"back door" = "pi@back"\n'
    assert Path("site.toml").read_text() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[doors]\nfront = pi", "not TOML"),
        ("[doors]\nfront = 1", "text in quotes"),
        ('[doors]\nfront = "a"\nFront = "b"', "given twice"),
        ('[doors]\nfront = "a"\nlab = "a"', "given twice"),
        ('[doors]\nfront = "a"\nsecurity = "strict"', "above"),
        ('[doors]\nall = "a"', "could not name"),
        ('securty = "strict"', "unknown setting securty; did you mean 'security'"),
        ('learning = "no"', "true or false"),
        ("log_days = 0", "whole number"),
    ],
)
def test_a_faulty_site_file_is_explained(text, cause):
    Path("site.toml").write_text(text)
    with pytest.raises(EdgesigError, match=f"site.toml: .*{cause}"):
        read_site(HERE)
