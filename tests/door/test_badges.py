"""One spelling for a badge, whatever read it."""

import pytest
from evdev import InputEvent, ecodes
from hypothesis import given
from hypothesis import strategies as st

from edgesig.door.badges import Badge, Misread, badge_from_frame, badge_from_typing, wiegand_frame
from edgesig.door.bus import bits_of, card_of
from edgesig.door.events import Key
from edgesig.door.readers.keyboard import LOST, Typing
from edgesig.door.readers.wiegand import Frames, Pulse
from edgesig.door.settings import Badges

ANY = Badges()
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
    badge = badge_from_frame(frame, Badges(bits=bits, facilities=[123]))
    assert (badge, badge.fields) == (Badge(name, frame), (123, 45678))
    assert badge_from_typing("123,45678", False, Badges(bits=bits)) == badge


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
    [("0008106606", False), ("123,45678", False), ("123.45678", False), ("007BB26E", True)],
)
def test_typed_forms_give_the_same_badge(typed, in_hex):
    assert badge_from_typing(typed, in_hex, ANY).name == "8106606"


def test_osdp_carries_the_first_bit_highest():
    assert card_of(FRAME).data == bytes([0b10111101, 0b11011001, 0b00110111, 0b01000000])


@pytest.mark.parametrize(
    ("reading", "reason"),
    [
        (badge_from_frame(FRAME, Badges(bits=26, facilities=[7])), "facility 123"),
        (badge_from_typing("8106606", False, Badges(bits=26, facilities=[7])), "facility 123"),
        (badge_from_frame(FRAME, Badges(bits=34)), "26 bits"),
        (badge_from_frame(FRAME[1:], ANY), "25 bits"),
        (badge_from_typing(str(2**24), False, Badges(bits=26)), "does not fit"),
        (badge_from_typing("1,65536", False, Badges(bits=26)), "does not fit"),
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


def test_a_keypad_has_clear_and_enter():
    assert typed("3 +LEFTSHIFT 8 3 -LEFTSHIFT BACKSPACE KPASTERISK", keypad=True) == "3*#**"


def test_dropped_keys_are_marked():
    assert Typing().feed(InputEvent(0, 0, ecodes.EV_SYN, ecodes.SYN_DROPPED, 0)) == LOST
