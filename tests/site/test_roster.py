import pytest

from edgesig.errors import EdgesigError
from edgesig.site.roster import read_roster, remove_from_roster

USERS = ["Zoë", "bob", "cy", "dee"]
CLEAN = 'user,badge,doors\nZoë,007,"front; lab"\nbob,7,front\nbob,8,\ncy,,*\n'


@pytest.fixture
def roster(tmp_path):
    def roster(content):
        (tmp_path / "Users.CSV").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(tmp_path)

    return roster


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
def test_badges_and_doors_as_a_spreadsheet_saves_them(roster, content):
    found = roster(content)
    assert found.admitted(USERS, None) == {"Zoë": ["007"], "bob": ["7", "8"], "cy": [], "dee": []}
    assert found.admitted(USERS, "front") == {"Zoë": ["007"], "bob": ["7", "8"], "cy": []}
    assert found.admitted(USERS, "LAB") == {"Zoë": ["007"], "cy": []}


def test_without_a_list_of_doors_everyone_is_admitted(tmp_path, roster):
    assert list(read_roster(tmp_path).admitted(USERS, "front")) == USERS
    assert list(roster("user,badge\nbob,1").admitted(USERS, "front")) == USERS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "dee,007,", "line 6: the badge '007' is given twice; line 2 gives it to 'Zoë'"),
        (CLEAN + "dee,bob,", "line 6: the badge 'bob' is also another user's name"),
        (CLEAN + "dee,1.23457E+11,", "line 6: a spreadsheet has rounded the badge"),
        (CLEAN + ",9,", "line 6: a name cannot be empty"),
        (CLEAN + "dee,9,front,lab", "line 6: 4 values under 3 headings"),
        (CLEAN.encode("cp1252"), "line 2: the text is not UTF-8"),
        (CLEAN.replace("doors", "allowed doors"), "the column 'allowed doors' is unknown"),
        (CLEAN.replace("badge", "card"), "its header lacks the column 'badge'"),
    ],
)
def test_refusals_name_file_line_and_cause(roster, content, cause):
    with pytest.raises(EdgesigError) as caught:
        roster(content).admitted(USERS, None)
    assert f"Users.CSV: {cause}" in str(caught.value)


def test_likely_slips_are_told(roster):
    warnings = "\n".join(
        roster("user,badge,doors\nbob,1,front lab\neve,2,lab").warnings(["bob", "cy"], "lab")
    )
    assert "eve: listed in Users.CSV, but has no folder" in warnings
    assert "cy: has no door" in warnings
    assert "'front lab' is taken for one door" in warnings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_removing_a_user_leaves_the_other_bytes(tmp_path, roster, encoding):
    before, rows, after = "Staff\r\nuser;badge;doors\r\n", 'Zoë;1;"a\nb"\r\nZoë;2;\r\n', "bob ; 007;a\r\n"
    path = roster((before + rows + after).encode(encoding)).path
    assert remove_from_roster(tmp_path, "Zoe\u0308")
    assert path.read_bytes() == (before + after).encode(encoding)
    assert not remove_from_roster(tmp_path, "Zoë")
