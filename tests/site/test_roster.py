"""What users.csv grants. No door is asked, and no template is built."""

from pathlib import Path

import pytest

from edgesig.errors import EdgesigError
from edgesig.site.changes import describe_schedule
from edgesig.site.editing import Conflict, Edit, preview, save
from edgesig.site.model import RosterEntry
from edgesig.site.opening import open_site
from edgesig.site.operations import changing
from tests.support.sites import add_person, people

HERE, ROSTER = Path(), Path("Users.CSV")
USERS = ["bob", "cy", "dee", "Zoë"]
DOORS = '[doors]\nfront = "a"\nLab = "b"\n'
CLEAN = 'user,badge,doors\nZoë,009,"front; lab"\nbob,7,front\nbob,8,\ncy,,*\n'


@pytest.fixture(autouse=True)
def site(workstation):
    for user in USERS:
        Path(user).mkdir()
        Path(user, "1.csv").write_text(user)
    Path("site.toml").write_text(DOORS)


def publish(content=None, settings=None, accept=False):
    """Grants what is clear, and gives the problems."""
    if content is not None:
        ROSTER.write_bytes(content.encode() if isinstance(content, str) else content)
    if settings is not None:
        Path("site.toml").write_text(settings)
    with open_site(HERE) as site, changing(site) as reading:
        for person in site.people.each() if reading.roster else ():
            if person.proposal and (
                not person.proposal.doubt or (accept and person.proposal.doubt == "needs_accept")
            ):
                reading.grant(site, person)
    return [str(problem) for problem in reading.problems]


def admitted(door):
    with open_site(HERE) as site, site.reading():
        staying = (person for person in site.people.each() if not site.tombstones.has_left(person.id))
        return {p.name: list(p.access.badges) for p in staying if door in p.access.doors}


def times(user):
    return {door: describe_schedule(schedule) for door, schedule in people(HERE)[user].access.doors.items()}


def edit(user, **cells):
    """As the console changes their first row."""
    person = people(HERE)[user]
    first, *rest = person.latest_entry.rows or [{}]
    entry = RosterEntry(cells.pop("name", user), (first | cells, *rest))
    save(HERE, Edit(entry, person.id, person.latest_entry))
    assert publish() == []


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Staff, 2025\n,,\n" + CLEAN.replace("user,badge,doors", " User , BADGE , Doors, Phone") + ",,\n",
        CLEAN.replace("ë", "e\u0308").replace("; lab", "\nLab"),
        CLEAN.replace("009", '="009"'),
        CLEAN.replace("cy,,", "cy,n/a,"),
    ],
)
def test_badges_and_doors_as_a_spreadsheet_saves_them(content):
    for each in (content, None):  # the second time it has its ids
        assert publish(each) == []
        assert admitted("front") == {"Zoë": ["009"], "bob": ["7", "8"], "cy": []}
        assert admitted("lab") == {"Zoë": ["009"], "cy": []}


@pytest.mark.parametrize("content", [None, "user,badge\nbob,1\n"])
def test_with_several_doors_access_needs_a_row_that_lists_it(content):
    (problem,) = publish(content)
    assert "lists nobody's doors" in problem and admitted("front") == admitted("lab") == {}


def test_one_door_needs_no_list_and_a_second_gains_nobody():
    assert publish(settings='[doors]\nfront = "a"\n') == [] and admitted("front").keys() == {*USERS}
    assert publish("user,badge\nbob,1\ncy,2\n") == [] and list(admitted("front")) == ["bob", "cy"]
    assert publish("user,badge\nbob,1\n", DOORS)
    assert (list(admitted("front")), admitted("lab")) == (["bob"], {})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "dee,9,", "line 2: Zoë: the badge '009' is given twice, also to 'dee'"),
        (CLEAN + "dee,bob,", "line 6: dee: the badge 'bob' is also another user's name"),
        (CLEAN + "dee,1.23457E+11,", "line 6: dee: the badge '1.23457E+11' has been rounded"),
        (CLEAN + "dee,417.0,", "line 6: dee: the badge '417.0' has been formatted as a number"),
        (CLEAN + 'dee,"5,077,687",', "line 6: dee: the badge '5,077,687' has been formatted as a number"),
        (CLEAN + "dee,Dec-56,", "line 6: dee: the badge 'Dec-56' has been made a date"),
        (CLEAN + "dee,1234; 5678,", "line 6: dee: the badge '1234; 5678' may be several"),
        (CLEAN + "dee,12345678901234500,", "line 6: dee: the badge '12345678901234500' ends as if"),
        (CLEAN + "dee,988 (lost),", "line 6: dee: the badge '988 (lost)' has a remark"),
        ("user,badge,doors,from\nbob,1,*,never", "line 2: bob: 'never' is not a date"),
        (
            "user,badge,doors,from,until\nbob,1,lab,,2080-01-31\nbob,,lab,2090-01-31,",
            "line 2: bob: the dates that are given for 'lab' have no day in common",
        ),
        (CLEAN + ",9,", "line 6: a name cannot be empty"),
        (CLEAN + "dee,10,front,lab", "line 6: dee: 4 values under 3 headings"),
        (CLEAN.encode("cp1252"), "line 2: the text is not UTF-8"),
        (CLEAN.replace("badge", "card"), "its header lacks the column 'badge'"),
        ("user,badge,doors,until\nbob,1,*,Easter", "line 2: bob: 'Easter' is not a date"),
        ("user,badge,doors,hours\nbob,1,*,evenings", "line 2: bob: 'evenings' are no hours"),
    ],
)
def test_refusals_name_file_line_and_cause(content, cause):
    assert f"Users.CSV: {cause}" in publish(content)[0]


def test_a_cell_that_spills_into_the_id_column_is_named():
    publish(CLEAN)
    assert "'lab' is no id" in publish(ROSTER.read_text() + "dee,10,front,lab\n")[0]


def roster_with(heading, *cells):
    rows = (f'{user},{at},*,"{cell}"\n' for at, (user, cell) in enumerate(zip(USERS, cells, strict=True)))
    return f"user,badge,doors,{heading}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("heading", "staying", "leaving", "meaning"),
    [
        ("Active?", "yes", "no", '"active"'),
        ("AccountEnabled", "True", "False", '"active"'),
        ("Ausgeschieden", "", "x", '"left"'),
        ("Flag", "1", "0", '"active"'),
        ("Employment Status", "Active", "Terminated", '["active"]'),
        ("Statut", "En poste", "Parti en retraite", '["En poste"]'),
        ("Termination_Date", "", "2020-01-31", '"until"'),
        ("Off-boarded", "n/a", "31 Jan 2020", '"until"'),
        ("Deleted at", "", "2020-01-31T10:00:00.000Z", '"until"'),
    ],
)
def test_a_column_that_may_limit_access_is_asked_about_once(heading, staying, leaving, meaning):
    (problem,) = publish(roster_with(heading, leaving, staying, staying, staying))
    assert f"the column '{heading}' is unknown" in problem and admitted("lab") == {}
    assert publish(settings=f'{DOORS}[columns]\n"{heading}" = {meaning}\n') == []
    assert times("cy") == {"front": "", "lab": ""}
    assert all("until 2020-01-31" in text for text in times("bob").values())
    assert publish(settings=f'{DOORS}[columns]\n"{heading}" = "ignore"\n') == []
    assert times("bob") == times("cy")


@pytest.mark.parametrize(
    "cells",
    [
        *((cell, "", "", "") for cell in ("43861", "18:00-20:00", "0800-1700", "lab", "31122026")),
        *((cell, "", "", "") for cell in ("31 déc. 2026", "31. Dezember 2026", "Ex-employee")),
        ("No longer employed", "-", "-", "-"),
        ("46022", "N/A", "", ""),
        ("resigned", "retired", "dismissed", ""),
        ("A", "T", "A", "A"),
        ("514", "512", "512", "512"),
    ],
)
def test_other_cells_that_may_limit_access(cells):
    assert "the column 'Extra' is unknown" in publish(roster_with("Extra", *cells))[0]


@pytest.mark.parametrize(
    "cells",
    [
        ("555-0101", "+44 20 7946 0958", "(020) 7946 0001", "555-0101"),
        ("01.23.45.67.89", "0151/1234567", "", "555 0199"),
        ("b@x.example", "c@x.example", "d@x.example", ""),
        ("Bob Ames", "Cy Young", "Dee Dee", "Zoë Müller"),
        ("E1001", "E1002", "E1003", "E1004"),
        ("prefers the side entrance when it rains", "", "", ""),
    ],
)
def test_free_text_needs_no_question(cells):
    assert publish(roster_with("Extra", *cells)) == []


def test_a_short_note_on_one_person_needs_no_question():
    assert publish(roster_with("Notes", "Prefers side entrance", "", "", "")) == []


def test_a_meaning_is_only_for_the_heading_that_it_names():
    columns = '[columns]\n"Hours (contract)" = "ignore"\n"Status (HR)" = ["in"]\n"Status (car)" = "ignore"\n'
    header = "user,badge,doors,hours,Hours (contract),Status (HR),Status (car)\n"
    assert (
        publish(header + "bob,1,lab,Mon 18:00-20:00,8,in,out\ncy,2,lab,,40,out,in\n", DOORS + columns) == []
    )
    assert (times("bob"), times("cy")) == ({"lab": "Mon 18:00-20:00"}, {})
    assert "given twice" in publish(settings=DOORS + columns + '"status(hr)" = "ignore"\n')[0]


@pytest.mark.parametrize(
    ("heading", "cell", "columns"),
    [("Status", "gone", '[columns]\nStatus = [""]'), ("until", "2020-01-31", ""), ("hours", "Mon 8-12", "")],
)
def test_an_export_that_leaves_out_a_limiting_column_widens_nothing(heading, cell, columns):
    assert publish(roster_with(heading, cell, "", "", ""), DOORS + columns) == []
    limited = times("bob")
    (problem,) = publish(roster_with("Phone", "", "", "", ""))
    assert f"the column '{heading}'" in problem and times("bob") == limited != times("cy")
    publish(settings=DOORS, accept=True)
    assert times("bob") == times("cy")


@pytest.mark.parametrize("name", ["#bob", "bob (gone)", "bob - LEFT", "zz_bob"])
def test_a_name_that_is_marked_is_no_plain_renaming(name):
    publish(CLEAN)
    assert "marked as a leaver" in publish(ROSTER.read_text().replace("bob,", f"{name},"))[0]
    assert list(admitted("front")) == ["Zoë", "cy"]
    publish(accept=True)
    assert name in admitted("front")


@pytest.mark.parametrize(("badge", "is_asked"), [("7", False), ("66", True)])
def test_a_new_row_with_a_removed_name_and_another_badge_may_be_someone_else(badge, is_asked):
    publish("user,badge,doors\nbob,7,*\ncy,2,*\n")
    publish("user,badge,doors\ncy,2,*\n")
    assert bool(publish(f"user,badge,doors\nbob,{badge},*\ncy,2,*\n")) == is_asked
    assert ("bob" not in admitted("front")) == is_asked


def test_someone_plainly_marked_is_kept_out_before_the_column_is_explained():
    publish(CLEAN)
    assert "bob: 'Active' says 'No'" in publish(roster_with("Active", "No", "yes", "yes", "yes"))[1]
    assert list(admitted("front")) == ["Zoë", "cy"]


def test_hours_belong_to_a_row_or_a_group():
    settings = f'{DOORS}[groups.Cleaners]\ndoors = ["front", "lab"]\nhours = "Mon-Fri 18:00-20:00"\n'
    rows = [
        "bob,1,cleaners,",
        *("cy,2,*,Mon 08:00-18:00", "cy,,lab,Mon 09:00-10:00"),
        *("dee,3,front,Mon 08:00-12:00", "dee,,front,Sat 08:00-12:00", "dee,4,front; lab,"),
        "Zoë,5,cleaners,Fri-Sat 19:00-23:00",
    ]
    assert publish("\n".join(["user,badge,doors,hours", *rows]), settings) == []
    assert times("bob") == dict.fromkeys(["front", "lab"], "Mon-Fri 18:00-20:00")
    assert times("cy") == {"front": "Mon 08:00-18:00", "lab": "Mon 09:00-10:00"}
    assert times("dee") == {"front": "Mon 08:00-12:00; Sat 08:00-12:00", "lab": ""}
    assert times("Zoë")["lab"] == "Fri 19:00-20:00"
    assert "did you mean 'cleaners'" in publish("user,badge,doors,group\nbob,1,lab,claeners\n")[0]
    assert times("bob") == {}


def test_a_row_under_a_wrong_name_does_not_leave_its_person_without_dates():
    (problem,) = publish("user,badge,doors,until\nbob,1,*,\nBob,,,2020-01-01\neve,2,*,")
    assert "did you mean 'bob'" in problem and "bob" not in admitted("lab")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_leavers_as_an_editor_saves_them(encoding):
    Path("revoked.txt").write_bytes('Name\r\nzoe\u0308 \r\n\r\n"7",\r\n'.encode(encoding))
    assert publish(CLEAN) == [] and list(admitted("front")) == ["cy"]
    assert publish(CLEAN.replace("bob,7", "dee,7")) == [] and admitted("front") == {"cy": [], "dee": ["7"]}


def test_leavers_in_another_encoding_are_kept_out():
    Path("revoked.txt").write_bytes("Zoë\nbob\n".encode("cp1252"))
    assert "not UTF-8" in publish(CLEAN)[0] and list(admitted("front")) == ["cy"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edits_leave_the_files_form_and_other_cells(encoding):
    publish(
        "Staff\r\nID;user;Phone;badge;doors\r\n\r\n101;Zoë;555;1;lab\r\n102;bob;556;007;lab\r\n".encode(
            encoding
        )
    )
    edit("Zoë", badge="=1+1", until="2090-01-01")
    lines = ROSTER.read_bytes().decode(encoding).split("\r\n")
    assert lines[:3] == ["Staff", "ID;user;Phone;badge;doors;edgesig_id;until", ""]
    assert lines[3].startswith('101;Zoë;555;"=""=1+1""";lab;p') and lines[4].startswith(
        "102;bob;556;007;lab;p"
    )
    assert admitted("lab") == {"Zoë": ["=1+1"], "bob": ["007"]}


@pytest.mark.parametrize("content", [None, "user,badge\nbob,1\ncy,\ndee,\nZoë,\n"])
def test_the_first_list_of_doors_takes_nothing_from_the_others(content):
    publish(content, '[doors]\nfront = "a"\n')
    edit("cy", doors="")
    assert admitted("front").keys() == {"bob", "dee", "Zoë"}


def test_an_unclear_roster_gives_nobody_more_through_an_edit():
    publish("user,badge,doors,Access\nbob,1,lab,front")
    with pytest.raises(EdgesigError, match="'Access' is unknown"):
        add_person(HERE, "cy", doors=["front"])


def test_a_preview_tells_who_gains_what_and_refuses_what_saving_would():
    publish(CLEAN)
    before, bob = ROSTER.read_text(), people(HERE)["bob"]
    entry = RosterEntry("bob", ({"badge": "7", "doors": "lab", "until": "2090-01-01"}, bob.entry.rows[1]))
    assert [(c.door, c.text, c.widens) for c in preview(HERE, Edit(entry, bob.id, bob.entry))] == [
        ("front", "loses this door", False),
        ("lab", "gains this door until 2090-01-01", True),
    ]
    for name, row, cause in [
        ("eve", {"badge": "0008", "doors": ""}, "already stands for 'bob'"),
        ("eve", {"doors": "lbb"}, "did you mean 'lab'"),
        ("Bob", {"doors": ""}, "differs only in case"),
    ]:
        with pytest.raises(EdgesigError, match=cause):
            preview(HERE, Edit(RosterEntry(name, (row,))))
    with pytest.raises(Conflict):
        save(HERE, Edit(entry, bob.id, entry))
    assert ROSTER.read_text() == before


SHEET = "user,badge,doors,until\nbob,1,front,\ncy,2,front,\nZoë,3,front,\n"


def test_a_spreadsheet_that_was_left_open_changes_only_the_cells_that_were_typed():
    publish(SHEET)
    sheet = ROSTER.read_text()
    edit("bob", badge="4", name="robert")
    add_person(HERE, "dee", "5")
    publish()
    sheet = sheet.replace("bob,1,front,", "bob,1,lab,")
    assert publish("".join(line for line in sheet.splitlines(True) if not line.startswith("Zoë"))) == []
    assert (admitted("front"), admitted("lab")) == (
        {"cy": ["2"], "dee": ["5"]},
        {"robert": ["4"], "dee": ["5"]},
    )
    assert "dee,5" in ROSTER.read_text() and "robert,4,lab" in ROSTER.read_text()


def test_the_same_spreadsheet_may_be_saved_again_and_again():
    publish(SHEET)
    sheet = ROSTER.read_text()
    assert publish(sheet.replace("bob,1,front", "bob,1,*") + "dee,5,lab\n") == []
    assert admitted("lab").keys() == {"bob", "dee"}
    publish(sheet)
    assert admitted("lab") == {}


def test_an_old_copy_gives_back_nothing_that_another_took_away():
    publish(SHEET)
    sheet = ROSTER.read_text()
    publish(sheet.replace("bob,1,front", "bob,1,").replace("cy,2,front,", "cy,2,front,2020-01-01"))
    assert len(publish(sheet)) == 2
    assert (times("bob"), times("cy")) == ({}, {"front": "until 2020-01-01"})
    publish(accept=True)
    assert times("bob") == times("cy") == {"front": ""}


def test_a_cell_that_both_changed_widens_nothing_until_it_is_accepted():
    publish(SHEET)
    sheet = ROSTER.read_text()
    edit("bob", doors="")
    assert "may be old" in publish(sheet.replace("bob,1,front", "bob,1,*"))[0]
    assert times("bob") == {}


def test_deleting_the_newest_row_removes_its_person():
    publish(SHEET)
    add_person(HERE, "dee", "5")
    publish()
    publish("".join(ROSTER.read_text().splitlines(True)[:-1]))
    assert "dee" not in admitted("front")


def test_a_copied_row_is_a_new_person():
    publish(SHEET)
    copied = ROSTER.read_text().splitlines()[1].replace("bob,1", "dee,5")
    assert publish(f"{ROSTER.read_text()}{copied}\n") == []
    assert admitted("front") == {"bob": ["1"], "cy": ["2"], "Zoë": ["3"], "dee": ["5"]}


def test_a_hire_that_another_copy_of_the_spreadsheet_lacks_is_asked_about():
    publish("user,badge,doors\nbob,7,*\n")
    opened = ROSTER.read_text()
    publish(opened + "cy,8,front\n")
    assert "cy: users.csv undoes a later change" in publish(opened)[0]
    assert admitted("front") == {"bob": ["7"]}
    assert publish(opened + "cy,8,front\n") == []
    assert admitted("front") == {"bob": ["7"], "cy": ["8"]}


def test_an_empty_group_grants_no_door():
    publish("user,badge,group\nbob,7,staff\ncy,8,staff\n", DOORS + '[groups.staff]\ndoors = ["lab"]\n')
    assert publish(ROSTER.read_text().replace("8,staff", "8,")) == []
    assert (admitted("lab"), admitted("front")) == ({"bob": ["7"]}, {})


def test_a_hire_who_is_renamed_before_they_are_published_keeps_their_signatures():
    ROSTER.write_text("user,badge,doors\nbob,7,*\n")
    with open_site(HERE) as site, changing(site):
        pass
    edit("bob", name="robert")
    assert people(HERE)["robert"].granted.enrolment and "bob" not in people(HERE)
