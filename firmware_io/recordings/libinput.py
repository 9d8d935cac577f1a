"""The YAML that `libinput record` writes."""

from collections.abc import Iterable
from typing import Any

import yaml

from firmware_io.evdev import events as ev

MAX_DEPTH = 16
MAX_EVENTS, TOKENS_PER_EVENT = 60_000, 7  # each takes 3 KB to load
LARGEST_NUMBER = 2**40
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # libyaml's is ten times faster


def parse_libinput(text: str) -> tuple[ev.Device, list[ev.Event]]:
    """Of several devices, takes the busiest pen, or else the busiest touch panel. ValueError if unusable."""
    try:
        _check_shape(text)
        document = yaml.load(text, LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"{f'line {mark.line + 1}' if mark else 'it'} is cut short or is not YAML") from None
    if not isinstance(document, dict) or document.get("version") != "1":
        raise ValueError("it is not a libinput recording of version 1")
    try:
        recorded = [
            (_device(item["evdev"]), _events(item.get("events") or [])) for item in document["devices"]
        ]
        return max(recorded, key=lambda pair: _preference(*pair))
    except KeyError as error:
        raise ValueError(f"the libinput recording lacks {error}") from None
    except (AttributeError, TypeError, ValueError):
        raise ValueError("a device or an event in the libinput recording is malformed") from None


def _check_shape(text: str) -> None:
    """Aliases let a small file stand for a huge one, and deep nesting overflows the loader's stack."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, LOADER)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            raise ValueError("it has aliases or deep nesting, which libinput never writes")
        if count > MAX_EVENTS * TOKENS_PER_EVENT:
            raise ValueError(f"it holds more than about {MAX_EVENTS} events; record one signature a file")


def _preference(device: ev.Device, events: list[ev.Event]) -> tuple[bool, bool, int]:
    writes = ev.is_multitouch(device.axes) or ev.is_single_touch(device)
    return writes and bool(events), ev.is_pen(device), len(events)


def _device(description: Any) -> ev.Device:
    bus, vendor, product, _version = _numbers(description["id"])
    axes = {}
    for code, limits in (description.get("absinfo") or {}).items():
        minimum, maximum, _fuzz, _flat, resolution = _numbers(limits)
        axes[int(code)] = ev.Axis(minimum, maximum, resolution)
    keys = _numbers(description["codes"].get(str(ev.EV_KEY), []))
    return ev.Device((bus, vendor, product), keys, axes, _numbers(description.get("properties") or []))


def _events(items: Any) -> list[ev.Event]:
    return [ev.Event(*_numbers(row)) for item in items for row in item.get("evdev") or []]


def _numbers(words: Iterable[str]) -> list[int]:
    """The loader leaves scalars as text, since YAML would read a zero-padded number as octal."""
    numbers = [int(word) for word in words]
    if any(abs(number) > LARGEST_NUMBER for number in numbers):
        raise ValueError(numbers)
    return numbers
