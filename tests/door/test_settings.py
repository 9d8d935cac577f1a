"""A wrong setting is refused by name."""

import re

import pytest

from edgesig.door.checkup import check_door
from edgesig.door.settings import load_settings
from edgesig.errors import EdgesigError
from tests.support.checkout import CHECKOUT

READER = '[[reader]]\nkind = "keyboard"\ndevice = "/dev/input/event0"\n'
RELAY = '[relay]\nline = 17\nactive = "high"\n'
GOOD = READER + RELAY
OSDP = '[[reader]]\nkind = "osdp"\nport = "/dev/ttyUSB0"\n'
PANEL = f'[panel]\nport = "/dev/ttyUSB1"\nkey = "{"ab" * 16}"\n'
SHIPPED = CHECKOUT / "systemd/door.toml"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "door.toml").write_text(text, encoding)
        return load_settings(tmp_path / "door.toml")

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (READER + "[relay]\nline = 17", "relay.active is missing; the choices are 'high', 'low'"),
        (GOOD.replace("high", "on"), "relay.active cannot be 'on'; the choices are 'high', 'low'"),
        (GOOD.replace("17", '"17"'), "relay.line must be a whole number"),
        (GOOD.replace("17", "true"), "relay.line must be a whole number"),
        (GOOD + "seconds = 500", "relay.seconds must be a number <= 60"),
        (GOOD + "seconds = nan", "relay.seconds must be a number"),
        (GOOD + "secnds = 5", "unknown setting relay.secnds; did you mean seconds?"),
        (GOOD + "[two_peple]", "unknown setting two_peple; did you mean two_people?"),
        (GOOD + "window_seconds = 60", "relay.window_seconds; its [table] is missing above it"),
        (GOOD + "sign_seconds = 9", "sign_seconds must stand above the first [table]"),
        ("two_people = true\n" + GOOD, "two_people must be a [table]"),
        (GOOD.replace("[[reader]]", "[reader]"), "reader must be a list, or a [[table]] in double brackets"),
        (
            GOOD.replace("keyboard", "usb"),
            "reader 1.kind cannot be 'usb'; the choices are 'keyboard', 'keypad'",
        ),
        (GOOD.replace('"/dev/input/event0"', "0"), "reader 1.device must be a path in quotes"),
        (GOOD.replace("keyboard", "keypad"), "no [[reader]] that reads badges"),
        (READER, "either [relay] or [panel]"),
        (GOOD + PANEL, "either [relay] or [panel]"),
        (READER + PANEL, "badges.bits must give the format"),
        (READER + PANEL + '[sensor]\nline = 1\nopen = "high"', "[sensor] cannot go with [panel]"),
        (GOOD + '[green]\nline = 17\nactive = "low"', "relay.line and green.line cannot share 17"),
        (GOOD + READER, "reader 1.device and reader 2.device cannot share"),
        (GOOD + OSDP, "reader 2: key must be"),
        (
            GOOD + OSDP + 'key = "303132333435363738393a3b3c3d3e3f"',
            "reader 2: key is one that everyone knows",
        ),
        (GOOD + OSDP + f'key = "{"ab" * 16}"\nsecure = false', "key would not be used"),
        (GOOD + "[badges]\nfacilities = [1]", "badges.facilities needs badges.bits"),
        (GOOD + "[badges]\nbits = 26\nfacilities = []", "badges.facilities must be a list"),
        (GOOD + "[badges]\nbits = 26\nfacilities = [256]", "256 does not fit a 26-bit badge"),
        (GOOD + "[badges]\nbits = 56\nfacilities = [1]", "56-bit badge has no facility"),
        (GOOD + "[relay", "not TOML"),
        ("", "no door is set up"),
    ],
)
def test_a_slip_is_refused_by_name(load, text, message):
    with pytest.raises(EdgesigError, match=f"door.toml: .*{re.escape(message)}"):
        load(text)


def test_a_file_from_notepad_reads_the_same(load):
    assert load(GOOD.replace("\n", "\r\n"), "utf-8-sig") == load(GOOD)


def test_the_shipped_file_sets_nothing_up_and_its_defaults_are_true(load):
    assert check_door(SHIPPED) == check_door(SHIPPED.with_name("missing.toml")) == []
    text = re.sub(r"^#(?=\S)", "", SHIPPED.read_text(), flags=re.MULTILINE)
    text = text.replace("high or low", "low").replace("32 hex digits", "ab" * 16)
    for without in ("panel", "(relay|sensor|exit_button)"):
        variant = re.sub(rf"^\[{without}\].*?\n\n", "", text, flags=re.MULTILINE | re.DOTALL)
        assert load(variant) == load(re.sub(r".*# default.*", "", variant))
