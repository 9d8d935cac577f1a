"""One spelling for a badge, whatever read it."""

import pytest
from evdev import InputEvent, ecodes
from hypothesis import given
from hypothesis import strategies as st

from edgesig.door.badges import PIN_DIGITS, Badge, Misread, badge_from_frame, badge_from_typing
from edgesig.door.bus import bits_of, card_of
from edgesig.door.events import Key
from edgesig.door.formats import wiegand_frame
from edgesig.door.readers.keyboard import LOST, Lines, Typing
from edgesig.door.readers.wiegand import Frames, Pulse
from edgesig.door.settings import BadgeRules
from edgesig.site import pins

ANY = BadgeRules()
# Facility 123 and card 45678, laid out by the formats' tables.
FRAMES = {
    26: ("1 01111011 1011001001101110 1", "8106606"),
    34: ("0 0000000001111011 1011001001101110 0", "8106606"),
    37: ("0 0000000001111011 0001011001001101110 0", "64533102"),
}
FRAME = FRAMES[26][0].replace(" ", "")


@pytest.mark.parametrize("bits", FRAMES)
def test_each_format_gives_its_number_facility_and_card(bits):
    frame, name = FRAMES[bits][0].replace(" ", ""), FRAMES[bits][1]
    badge = badge_from_frame(frame, BadgeRules(bits=bits, facilities=[123]))
    assert (badge, badge.fields) == (Badge(name, frame), (123, 45678))
    assert badge_from_typing("123,45678", False, BadgeRules(bits=bits)) == badge


@pytest.mark.parametrize(
    ("bits", "even", "odd"), [(26, (1, 13), (14, 26)), (34, (1, 17), (18, 34)), (37, (1, 19), (19, 37))]
)
@given(data=st.data())
def test_parity_covers_the_stated_bits_and_catches_any_one_flip(bits, even, odd, data):
    frame = wiegand_frame(data.draw(st.integers(0, 2 ** (bits - 2) - 1)), bits)
    assert [frame[first - 1 : last].count("1") % 2 for first, last in (even, odd)] == [0, 1]
    assert bits_of(card_of(frame)) == frame
    for index, bit in enumerate(frame):
        assert isinstance(
            badge_from_frame(f"{frame[:index]}{1 - int(bit)}{frame[index + 1 :]}", ANY), Misread
        )


@pytest.mark.parametrize(
    ("typed", "in_hex"),
    [
        ("0008106606", False),
        ("123,45678", False),
        ("123.45678", False),
        ("123:45678", False),
        (";8106606=?", False),
        ("7B:B2:6E", False),
        ("007BB26E", True),
        ("00 7B B2 6E", True),
    ],
)
def test_typed_forms_give_the_same_badge(typed, in_hex):
    assert badge_from_typing(typed, in_hex, ANY).name == "8106606"


@pytest.mark.parametrize(
    ("frame", "fields"),
    [
        ("11001110000101000011010110111001001", (901, 55012)),
        ("010000000000001110000101000000011010110111001000", (901, 55012)),
    ],
)
def test_corporate_1000_badges_are_read_and_any_one_flip_is_caught(frame, fields):
    badge = badge_from_frame(frame, ANY)
    assert (badge.fields, badge.frame) == (fields, frame)
    assert badge_from_typing("901:55012", False, BadgeRules(bits=len(frame))) == badge
    for index, bit in enumerate(frame):
        assert "parity" in badge_from_frame(f"{frame[:index]}{1 - int(bit)}{frame[index + 1 :]}", ANY).reason


SERIAL = "10011100001100011110001001011010"


@pytest.mark.parametrize("frame", [SERIAL, SERIAL.zfill(56), f"0{SERIAL.zfill(56)}0", f"1{SERIAL}1"])
def test_a_serial_number_is_the_same_in_each_length(frame):
    assert badge_from_frame(frame, ANY) == Badge("2620514906", frame)


@pytest.mark.parametrize("bits", [32, 34, 56, 58])
def test_one_setting_turns_the_bytes_round_and_a_panel_gets_them_as_read(bits):
    uid = bytes.fromhex("04a7123456789c" if bits > 34 else "9c31e25a")
    frame, name = wiegand_frame(int.from_bytes(uid[::-1]), bits), str(int.from_bytes(uid))
    assert badge_from_frame(frame, ANY).reversed_name == name
    assert badge_from_frame(frame, BadgeRules(reverse_bytes=True)) == Badge(name, frame)
    assert badge_from_typing(uid[::-1].hex().upper(), True, BadgeRules(reverse_bytes=True)).name == name


@pytest.mark.parametrize("bits", [24, 35, 36, 40, 48, 75, 128, 200])
def test_osdp_takes_any_length_and_wiegand_the_one_that_is_set(bits):
    frame = "1" * 3 + "0" * (bits - 4) + "1"
    badge = Badge(str(int(frame, 2)), frame)
    assert badge_from_frame(bits_of(card_of(frame)), ANY, is_intact=True) == badge
    if bits not in (35, 48):
        assert "badges.bits" in badge_from_frame(frame, ANY).reason
        assert badge_from_frame(frame, BadgeRules(bits=bits)) == badge
    else:
        assert "facility" in badge_from_frame(frame, BadgeRules(bits, [1]), is_intact=True).reason


def test_a_pin_keeps_its_zeros_even_in_a_format_that_no_badge_has():
    rules = BadgeRules(bits=26, facilities=[123], pin_as_card=True)
    assert badge_from_frame(wiegand_frame(27182, 34), rules).pin == "00027182"
    assert badge_from_typing("99027182", False, rules).pin == "99027182"
    assert isinstance(badge_from_frame(SERIAL, BadgeRules(pin_as_card=True)), Badge)
    assert PIN_DIGITS == pins.DIGITS


def test_osdp_carries_the_first_bit_highest():
    assert card_of(FRAME).data == bytes([0b10111101, 0b11011001, 0b00110111, 0b01000000])


@pytest.mark.parametrize(
    ("reading", "reason"),
    [
        (badge_from_frame(FRAME, BadgeRules(bits=26, facilities=[7])), "facility is not"),
        (badge_from_typing("8106606", False, BadgeRules(bits=26, facilities=[7])), "facility is not"),
        (badge_from_frame(FRAME, BadgeRules(bits=34)), "26 bits"),
        (badge_from_frame(FRAME[1:], ANY), "25 bits"),
        (badge_from_typing(str(2**24), False, BadgeRules(bits=26)), "does not fit"),
        (badge_from_typing("1,65536", False, BadgeRules(bits=26)), "does not fit"),
        (badge_from_typing("12G", True, ANY), "hex"),
        (badge_from_typing("1" * 65, False, ANY), "over 64"),
    ],
)
def test_what_is_no_badge_of_the_site_is_refused_with_the_reason(reading, reason):
    assert reason in reading.reason


def pulses(frame, start=0.0, first=1, apart=0.02):
    return [Pulse(start + index * apart, first + index, bit) for index, bit in enumerate(frame)]


@given(st.integers(1, 25))
def test_a_slow_frame_may_be_read_in_parts_and_out_of_order(cut):
    frames, sent = Frames(ANY), pulses(FRAME)
    assert not list(frames.feed(sent[:cut][::-1], now=sent[cut].time))
    assert list(frames.feed(sent[cut:][::-1], now=1)) == [Badge("8106606", FRAME)]


def test_frames_that_are_read_late_are_told_apart_by_the_kernels_times():
    sent = pulses("1") + pulses(FRAME, 1, 2) + pulses("0111", 2, 28) + pulses("01001011", 3, 32)
    assert list(Frames(ANY).feed(sent, now=9)) == [Badge("8106606", FRAME), Key("7"), Key("#")]


def test_lost_pulses_and_endless_noise_give_no_badge_or_key_and_the_next_frame_is_read():
    frames = Frames(ANY)
    sent = pulses("0111", first=23) + pulses("01" * 5000, 1, 27, 1e-4) + pulses(FRAME, 3, 10027)
    assert [type(reading) for reading in frames.feed(sent, now=9)] == [Misread, Misread, Badge]


def test_a_frame_that_repeats_without_a_pause_is_one_badge():
    assert list(Frames(ANY).feed(pulses(FRAME * 3), now=9)) == [Badge("8106606", FRAME)]


@pytest.mark.parametrize(
    ("bursts", "texts"),
    [(["8106606"] * 4, {"8106606"}), (["81066", "06#"], {"8106606"}), (list("1111111111"), {"1111111111"})],
)
def test_a_card_that_repeats_without_enter_is_told_from_a_slow_reader(bursts, texts):
    lines = Lines()
    found = [text for n, burst in enumerate(bursts) for key in burst for text in lines.feed(key, n / 5)]
    assert {*found, *lines.end()} == texts


def typed(script, keypad=False):
    """+KEY presses, -KEY releases, =KEY repeats, and KEY taps."""
    typing, text = Typing(keypad), ""
    for word in script.split():
        for value in {"+": [1], "-": [0], "=": [2]}.get(word[0], [1, 0]):
            text += typing.feed(
                InputEvent(0, 0, ecodes.EV_KEY, ecodes.ecodes[f"KEY_{word.strip('+-=')}"], value)
            )
    return text


@pytest.mark.parametrize(
    "script",
    [
        "3 8 ENTER",
        "NUMLOCK KP3 KP8 KPENTER",
        "+LEFTSHIFT 3 8 -LEFTSHIFT TAB",
        "+3 =3 =3 +8 -3 -8 ENTER",
        "+LEFTALT KP5 KP1 -LEFTALT +LEFTALT KP0 KP5 KP6 -LEFTALT +LEFTALT KP1 KP3 -LEFTALT",
    ],
)
def test_a_readers_layout_does_not_matter(script):
    assert typed(script) == "38#"


def test_a_readers_separators_are_kept():
    assert typed("1 +LEFTSHIFT SEMICOLON -LEFTSHIFT 2 SPACE SEMICOLON 3 EQUAL +LEFTSHIFT SLASH") == "1:2 ;3=?"


def test_a_keypad_has_clear_and_enter():
    assert typed("3 +LEFTSHIFT 8 3 -LEFTSHIFT BACKSPACE KPASTERISK", keypad=True) == "3*#**"


def test_dropped_keys_are_marked():
    assert Typing().feed(InputEvent(0, 0, ecodes.EV_SYN, ecodes.SYN_DROPPED, 0)) == LOST
