"""Cuts an RS-485 line's bytes into OSDP frames, and keeps those that are whole and meant for us.

libosdp takes one frame a refresh, sees a frame's start in any 0x53, and goes offline on a bad checksum or on
its own echo. Given only sound frames, it meets each of those faults as silence, and asks again.
"""

from binascii import crc_hqx

MARK, START = 0xFF, 0x53
REPLY, EVERYONE = 0x80, 0x7F  # in the address
HAS_CRC, HAS_SECURITY_BLOCK = 0x04, 0x08  # in the control byte
HEADER_BYTES = 5  # start, address, two of length, and control
LENGTHS = range(HEADER_BYTES + 2, 1441)
CRC_START = 0x1D0F
BAD_CHECKSUM = b"\x41\x01"  # osdp_NAK with this cause: our command was damaged on its way


class FrameFilter:
    def __init__(self, address: int, as_panel: bool) -> None:
        self._addresses = {each | REPLY * as_panel for each in (address, EVERYONE)}
        self._unread = b""

    def feed(self, data: bytes) -> list[bytes]:
        """The frames that `data` completes, each with its mark if it had one."""
        stream, frames = self._unread + data, []
        position, unfinished = 0, None
        while (start := stream.find(START, position)) >= 0:
            length = int.from_bytes(stream[start + 2 : start + 4], "little")
            frame, position = stream[start : start + length], start + 1
            if len(stream) < start + HEADER_BYTES or (length in LENGTHS and len(frame) < length):
                # It may be a false start, so the frames after it do not wait for it.
                unfinished = start if unfinished is None else unfinished
            elif length in LENGTHS and _is_sound(frame):
                position = start + length
                if frame[1] in self._addresses:
                    unfinished = None
                    if not _reports_damage(frame):
                        frames.append(stream[start - (stream[start - 1 : start] == bytes([MARK])) : position])
        # One byte more is kept, which may be a mark.
        self._unread = stream[-1:] if unfinished is None else stream[max(0, unfinished - 1) :]
        return frames


def plain_frame(address: int, body: bytes) -> bytes:
    """With sequence number 0, which begins a conversation."""
    length = (HEADER_BYTES + len(body) + 2).to_bytes(2, "little")
    frame = bytes([START, address, *length, HAS_CRC]) + body
    return bytes([MARK]) + frame + _crc(frame)


def _is_sound(frame: bytes) -> bool:
    return frame[-2:] == _crc(frame[:-2]) if frame[4] & HAS_CRC else sum(frame) % 256 == 0


def _reports_damage(frame: bytes) -> bool:
    return not frame[4] & HAS_SECURITY_BLOCK and frame[HEADER_BYTES:].startswith(BAD_CHECKSUM)


def _crc(data: bytes) -> bytes:
    return crc_hqx(data, CRC_START).to_bytes(2, "little")
