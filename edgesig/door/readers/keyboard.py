"""Readers and keypads that pose as USB keyboards. Keys are read by position, so no layout applies."""

from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from string import ascii_uppercase, digits

import evdev
from evdev import ecodes

from edgesig.door.badges import MAX_TYPED, Misread, badge_from_typing
from edgesig.door.events import CLEAR, ENTER, Key, Reading
from edgesig.door.faults import device_faults
from edgesig.door.settings import BadgeRules, KeyboardReader, Keypad
from edgesig.door.waiting import readable
from edgesig.errors import EdgesigError

PAUSE_SECONDS = 0.3  # ends a badge, for readers that send no Enter
GAP_SECONDS = 0.05  # is longer than between two keys, and shorter than between two readings of a card
MIN_REPEATED = 5  # characters
LOST = "\0"
RELEASED, PRESSED = 0, 1
NAMED_KEYS = {
    **{character: character for character in digits + ascii_uppercase},
    **{f"KP{digit}": digit for digit in digits},
    **dict.fromkeys(["ENTER", "KPENTER", "TAB"], ENTER),
    **dict.fromkeys(["BACKSPACE", "ESC", "DELETE", "KPASTERISK"], CLEAR),
    **{"COMMA": ",", "KPCOMMA": ",", "DOT": ".", "KPDOT": ".", "MINUS": "-", "KPMINUS": "-"},
    **{"SEMICOLON": ";", "EQUAL": "=", "SLASH": "/", "KPSLASH": "/", "SPACE": " "},
}
CHARACTERS = {ecodes.ecodes[f"KEY_{name}"]: character for name, character in NAMED_KEYS.items()}
SHIFTS = {ecodes.KEY_LEFTSHIFT, ecodes.KEY_RIGHTSHIFT}
SHIFTED_ON_READERS = {ecodes.KEY_SEMICOLON: ":", ecodes.KEY_SLASH: "?"}
SHIFTED_ON_KEYPADS = {ecodes.KEY_3: ENTER, ecodes.KEY_8: CLEAR}


class Typing:
    """Key events to characters. On a reader Shift changes no digit, since French ones hold it for those."""

    def __init__(self, keypad: bool = False) -> None:
        self._shifted_characters = CHARACTERS | (SHIFTED_ON_KEYPADS if keypad else SHIFTED_ON_READERS)
        self._shifted = False
        self._alt_code: int | None = None  # readers for "any layout" type Alt and a character's number

    def feed(self, event: evdev.InputEvent) -> str:
        if (event.type, event.code) == (ecodes.EV_SYN, ecodes.SYN_DROPPED):
            self._shifted, self._alt_code = False, None
            return LOST
        if event.type != ecodes.EV_KEY or event.value not in (RELEASED, PRESSED):
            return ""
        if event.code in SHIFTS:
            self._shifted = event.value == PRESSED
        elif event.code == ecodes.KEY_LEFTALT:
            code, self._alt_code = self._alt_code, 0 if event.value == PRESSED else None
            character = chr(code or 0).upper()
            if character == "\r":
                return ENTER
            return character if character in [*CHARACTERS.values(), *SHIFTED_ON_READERS.values()] else ""
        elif event.value == PRESSED:
            character = (self._shifted_characters if self._shifted else CHARACTERS).get(event.code, "")
            if self._alt_code is None or not character.isdigit():
                return character
            self._alt_code = (10 * self._alt_code + int(character)) % 256
        return ""


class Lines:
    """Characters to badges' texts. A card that repeats without Enter must not become one long text."""

    def __init__(self) -> None:
        self._bursts: list[str] = []  # the text so far, cut at each gap
        self._last_time = 0.0

    @property
    def has_text(self) -> bool:
        return bool(self._bursts)

    def feed(self, character: str, time: float) -> Iterator[str]:
        after_gap, self._last_time = time - self._last_time > GAP_SECONDS, time
        if after_gap and self._is_repeated():
            yield from self.end()
        if character == ENTER:
            yield from self.end()
        elif after_gap or not self._bursts:
            self._bursts = [*self._bursts[-MAX_TYPED:], character]
        else:
            self._bursts[-1] = self._bursts[-1][-MAX_TYPED:] + character

    def end(self) -> Iterator[str]:
        text, self._bursts = self._bursts[0] if self._is_repeated() else "".join(self._bursts), []
        if text.strip():
            yield text

    def _is_repeated(self) -> bool:
        bursts = self._bursts
        return len(bursts) == 2 and bursts[0] == bursts[1] and len(bursts[0]) >= MIN_REPEATED


@contextmanager
def open_keyboard(path: Path) -> "Iterator[evdev.InputDevice[str]]":
    """Grabbed, so that badges and PINs reach no login prompt."""
    with device_faults(path):
        try:
            device: evdev.InputDevice[str] = evdev.InputDevice(str(path))
        except (SystemError, UnicodeDecodeError) as error:  # how python-evdev reports some failed ioctls
            raise EdgesigError(f"{path}: cannot be read as a keyboard") from error
        with closing(device):
            if not {ecodes.KEY_1, ecodes.KEY_KP1} & set(device.capabilities().get(ecodes.EV_KEY, [])):
                raise EdgesigError(f"{path}: has no digit keys; look in /dev/input/by-id for *-event-kbd")
            device.grab()
            yield device


async def read_keyboard(reader: KeyboardReader, rules: BadgeRules) -> AsyncIterator[Reading | None]:
    with open_keyboard(reader.device) as device:
        yield None
        typing, lines = Typing(), Lines()
        while True:
            await readable(device.fd, PAUSE_SECONDS if lines.has_text else None)
            events = _waiting_events(device)
            typed = [(character, event.timestamp()) for event in events for character in typing.feed(event)]
            for line in [line for each in typed for line in lines.feed(*each)] if events else lines.end():
                if LOST in line:
                    yield Misread("the kernel dropped some of the reader's keys")
                else:
                    # On a reader set to French, A is where Q is.
                    yield badge_from_typing(line.replace("Q", "A") if reader.hex else line, reader.hex, rules)


async def read_keypad(keypad: Keypad) -> AsyncIterator[Reading | None]:
    with open_keyboard(keypad.device) as device:
        yield None
        typing = Typing(keypad=True)
        while True:
            await readable(device.fd)
            for character in "".join(map(typing.feed, _waiting_events(device))):
                if character in digits + CLEAR + ENTER:
                    yield Key(character)


def _waiting_events(device: "evdev.InputDevice[str]") -> list[evdev.InputEvent]:
    try:
        return list(device.read())
    except BlockingIOError:
        return []
