"""The layouts of badges' bits. A frame is a string of ones and zeros, in the order in which they are sent."""

from collections.abc import Callable
from typing import NamedTuple


def _with_split_parity(data: str) -> str:
    """Even parity over the first half of the data, and odd over the last. A middle bit is in both."""
    half = (len(data) + 1) // 2
    return f"{data[:half].count('1') % 2}{data}{1 - data[-half:].count('1') % 2}"


def _with_corporate_parity(data: str) -> str:
    """HID Corporate 1000: the second bit and the last each cover two in three, and the first covers all."""
    backwards = data[::-1]
    even = (backwards[0::3] + backwards[1::3]).count("1") % 2
    backwards += str(even)
    odd = 1 - (backwards[1::3] + backwards[2::3]).count("1") % 2
    rest = f"{even}{data}{odd}"
    return f"{1 - rest.count('1') % 2}{rest}"


class Format(NamedTuple):
    data_bits: int
    card_bits: int | None = None  # the facility has the other data bits; a serial number has neither
    with_parity: Callable[[str], str] = str
    first_data_bit: int = 0

    def frame_of(self, number: int) -> str:
        return self.with_parity(f"{number:0{self.data_bits}b}")

    def number_in(self, frame: str) -> int | None:
        """None if the parity is wrong."""
        number = int(frame[self.first_data_bit :][: self.data_bits], 2)
        return number if self.frame_of(number) == frame else None


FORMATS = {
    26: Format(24, 16, _with_split_parity, 1),
    32: Format(32),
    34: Format(32, 16, _with_split_parity, 1),
    35: Format(32, 20, _with_corporate_parity, 2),
    37: Format(35, 19, _with_split_parity, 1),
    48: Format(45, 23, _with_corporate_parity, 2),
    56: Format(56),
    58: Format(56, None, _with_split_parity, 1),
    64: Format(64),
    66: Format(64, None, _with_split_parity, 1),
}
CORPORATE_LENGTHS = (35, 48)  # other formats have these lengths too


def format_of(bits: int) -> Format:
    """Any other length is one number, without parity."""
    return FORMATS.get(bits, Format(bits))


def wiegand_frame(number: int, bits: int) -> str:
    return format_of(bits).frame_of(number)
