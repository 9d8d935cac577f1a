"""One short scribble, as each recorder writes it."""

from tests.support.pens import events

SCRIBBLE = events("PEN=1 X=1000 Y=2000; TOUCH=1 P=50; X=1050; X=1100 P=512; TOUCH=0 P=0; PEN=0 X=0 Y=0;", 7)

EVEMU_HEADER = (
    "# EVEMU 1.3\nN: Sample Pen®\nI: 0003 0001 0001 0100\nP: 00 00 00 00 00 00 00 00\n"
    + "B: 01 00 00 00 00 00 00 00 00\n" * 5
    + "B: 01 01 04 00 00 00 00 00 00\n"
    + "A: 00 0 15000 0 0 100\nA: 01 0 10000 0 0 100\nA: 18 0 1023 0 0 0\n"
)


def evemu_events(stream):
    return "".join(f"E: {e.sec}.{e.usec:06} {e.type:04x} {e.code:04x} {e.value:04}\t# note\n" for e in stream)


EVEMU = EVEMU_HEADER + evemu_events(SCRIBBLE)
LIBINPUT = """\
# libinput record
version: 1
ndevices: 2
libinput:
  version: "1.22.1"
devices:
- node: /dev/input/event3
  evdev:
    name: "Sample Keyboard"
    id: [3, 2, 2, 1]
    codes:
      1: [30] # EV_KEY
  events:
  - evdev:
    - [  7,      0,   1,  30,       1] # EV_KEY / KEY_A
- node: /dev/input/event7
  evdev:
    # Name: Sample Pen
    name: "Sample Pen"
    id: [3, 1, 1, 256]
    codes:
      0: [0, 1, 3] # EV_SYN
      1: [320, 330] # EV_KEY
      3: [0, 1, 24] # EV_ABS
    absinfo:
      0: [0, 15000, 0, 0, 100]
      1: [0, 10000, 0, 0, 100]
      24: [0, 1023, 0, 0, 0]
    properties: []
  quirks:
  events:
  - libinput:
    - {time: 7.0, type: TABLET_TOOL_PROXIMITY}
  - evdev:
""" + "".join(
    f"    - [{e.sec:3}, {e.usec:06}, {e.type:3}, {e.code:3}, {e.value:7}] # note\n" for e in SCRIBBLE
)
