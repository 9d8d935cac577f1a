"""OSDP readers, with their keypad, light and buzzer. Here edgesig is the panel."""

from collections.abc import AsyncIterator, Callable, Iterator
from string import digits
from time import monotonic

from osdp import BuzzerControlCode, ControlPanel, LEDColor, StatusReportType, commands, events

from edgesig.door.badges import badge_from_frame
from edgesig.door.bus import CONNECT_SECONDS, QUIET, bits_of, open_bus, silence
from edgesig.door.events import CLEAR, ENTER, KEY_FRAMES, Key, ReaderTamper, Reading
from edgesig.door.settings import BadgeRules, OsdpReader
from edgesig.door.signals import Pattern, Signal
from edgesig.errors import EdgesigError

KEYS = {ord(key): key for key in digits + CLEAR + ENTER} | {0x7F: CLEAR, 0x0D: ENTER}
STALE_SECONDS = 0.5  # a reader begins with what it saved up while nobody asked


async def read_osdp(
    reader: OsdpReader, rules: BadgeRules, signal: Callable[[], Signal]
) -> AsyncIterator[Reading | None]:
    """Ends as soon as the reader is lost: libosdp itself would wait five minutes before it tried again."""
    with open_bus(reader, lambda info: ControlPanel([info], QUIET)) as (panel, refresh):
        is_up = panel.is_sc_active if reader.secure else panel.is_online
        give_up = monotonic() + CONNECT_SECONDS
        while not (panel.is_online(reader.address) and is_up(reader.address)):
            if monotonic() > give_up:
                raise EdgesigError(silence(reader))
            await refresh()
        fresh = monotonic() + STALE_SECONDS
        while panel.get_event(reader.address, timeout=-1) or monotonic() < fresh:
            await refresh()
        yield None
        # Its case may have been opened or closed while nobody asked.
        panel.submit_command(reader.address, commands.Status(type=StatusReportType.Local))
        shown = None
        while is_up(reader.address):
            if signal() is not shown:
                shown = signal()
                for command in _commands(shown.value):
                    panel.submit_command(reader.address, command)
            await refresh()
            while event := panel.get_event(reader.address, timeout=-1):
                for reading in _readings(event, reader, rules):
                    yield reading
    raise EdgesigError(silence(reader))


def _readings(event: events.Event, reader: OsdpReader, rules: BadgeRules) -> Iterator[Reading]:
    if isinstance(event, events.Status) and event.type is StatusReportType.Local:
        yield ReaderTamper(str(reader.port), any(event.report[:1]))
    elif isinstance(event, events.KeyPress):
        yield from (Key(KEYS[code]) for code in event.data if code in KEYS)
    elif isinstance(event, events.CardRead):
        frame = bits_of(event)
        # A converter passes on a Wiegand keypad's keys as if they were cards.
        yield (
            Key(KEY_FRAMES[frame]) if frame in KEY_FRAMES else badge_from_frame(frame, rules, is_intact=True)
        )


def _commands(pattern: Pattern) -> Iterator[commands.Command]:
    colours = [[LEDColor.Black, LEDColor.Red], [LEDColor.Green, LEDColor.Amber]]
    yield commands.LED(
        permanent=commands.PermanentLEDParams(
            on_color=colours[pattern.green][pattern.red],
            on_count=pattern.lit_ticks,
            off_count=pattern.dark_ticks,
        )
    )
    if pattern.beeps:
        yield commands.Buzzer(
            control_code=BuzzerControlCode.DefaultTone,
            on_count=pattern.beep_ticks,
            off_count=pattern.beep_ticks,
            rep_count=0
            if pattern.is_endless
            else pattern.beeps,  # OSDP's 0 repeats it until the next command
        )
    else:
        yield commands.Buzzer(control_code=BuzzerControlCode.Off)
