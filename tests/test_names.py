import pytest

from edgesig.names import badge_name


@pytest.mark.parametrize(
    ("spelling", "typed"),
    [
        (
            "5077687",
            ["0005077687", ";5077687=?", ";0005077687?", "'5077687", " 5077687\u200b", "５０７７６８７"],
        ),
        ("5077687", ["077,31415", "77:31415", "77-31415", "77.31415", "77/31415", "77, 31415"]),
        ("78098972", ["04:A7:B2:1C", "04-a7-b2-1c", "04 A7 B2 1C", "04a7b21c", "0x4A7B21C"]),
        ("0", ["000"]),
        ("AB12", ["ab12", "%AB12?"]),
        ("1,70000", ["1,70000"]),
    ],
)
def test_a_badge_has_one_spelling(spelling, typed):
    assert {badge_name(text) for text in [*typed, spelling]} == {spelling}


def test_different_badges_stay_apart():
    typed = ["1:23456", "12:3456", "123456", ";123456=1?", "12:34:56"]
    assert len(set(map(badge_name, typed))) == len(typed)
