"""Many drawing libraries export only a signature's shape. Such a file is refused for what it lacks."""

import re

from edgesig.formats.reading import FormatError

NO_TIMES = (
    "its times are missing, and a signature is verified by its movement, not by its shape alone; "
    "capture a time with each point, as signature_pad's toData() does"
)
_NUMBER = r"-?[\d.]{1,30}(?:[eE][-+]?\d{1,3})?"
_TIME_KEY = re.compile(r'"(t|ts|ms|[^"]{0,20}(time|stamp)[^"]{0,20})"\s*:(?!\s*null)', re.IGNORECASE)
_POSITION_KEY = re.compile(r'"[a-z]?x\d?"\s*:', re.IGNORECASE)
# [x, y], with or without a word or a pressure after them.
_BARE_POINT = re.compile(rf'\[\s*{_NUMBER}\s*,\s*{_NUMBER}\s*(,\s*("\w*"|0\.\d+)\s*)?\]')
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|\s*(data:)?image/|\s*(<\?xml[^<]*(<![^<]*)*)?<svg")


def check_has_times(json_text: str) -> None:
    """Call it on JSON that no reader took."""
    has_points = _POSITION_KEY.search(json_text) or _BARE_POINT.search(json_text)
    if has_points and not _TIME_KEY.search(json_text):
        raise FormatError(NO_TIMES)


def check_is_no_picture(content: bytes) -> None:
    if _PICTURE.match(content[:1000]):
        raise FormatError(f"unknown format: it is a picture, so {NO_TIMES}")
