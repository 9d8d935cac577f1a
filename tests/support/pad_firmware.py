"""Signature pads as their published descriptions have them. The kiosk's guest runs this file too."""

import errno
import struct
import time
import zlib

# By product: the highest x, y and pressure, the screen's size, and the counters that it can add.
STU_MODELS = {
    0xA1: (10240, 7680, 511, 640, 480, [0, 2]),
    0xA2: (9900, 2500, 511, 396, 100, []),
    0xA3: (10400, 6048, 511, 800, 480, [0, 1, 2]),
    0xA4: (9600, 6000, 1023, 320, 200, [0, 3]),
    0xA5: (10800, 6480, 1023, 800, 480, [0, 3]),
    0xA8: (10800, 6480, 1023, 800, 480, [0, 3]),
}
# The length of each report that is safe to send, with its id.
SETTABLE = {0x04: 2, 0x20: 2, 0x21: 2, 0x25: 2, 0x26: 256, 0x27: 2, 0x32: 2, 0x93: 13}
READY, IMAGE, ENCRYPTED, BOOTING = 0, 1, 2, 4
STALL = OSError(errno.EPIPE, "Broken pipe")


class Stu:
    vendor, rate = 0x056A, 200

    def __init__(self, product=0xA8):
        self.product = product
        *self.capability, self._counter_modes = STU_MODELS[product]
        self.encodings = 0b1111 if product >= 0xA4 else None  # None for the older, short report
        self.state = self.result = self.counters = self.operation_mode = 0
        self.inking = self.shows_ink = False
        self.pictures = []  # all that it has shown; None for the pad's own clearing
        self.sent = []  # every report that was set
        self.refused = set()  # ids of reports that stall
        self.image_seconds = 0  # that each report of an image takes
        self.refuses_zlib, self.screen_works = False, True
        self.milliseconds, self.sequence = 65_000, 65_500  # about to wrap
        self._image = self._encoding = None

    @property
    def is_blank(self):
        return not self.shows_ink and (self.pictures[-1] is None or set(self.pictures[-1]) == {0xFF})

    def get_feature(self, report_id):
        extension = b"" if self.encodings is None else struct.pack(">BHBxx", 200, 2540, self.encodings)
        replies = {
            0x03: bytes([self.state, self.result, 0, 0]),
            0x08: b"STU-sim\0\0\x01\x08" + bytes(5),
            0x09: struct.pack(">5H", *self.capability) + extension,
            0x93: bytes([self.operation_mode]) + bytes(11),
        }
        if report_id in self.refused or report_id not in replies:
            raise STALL
        return bytes([report_id]) + replies[report_id]

    def set_feature(self, report):
        self.sent.append(report)
        report_id, value = report[:2]
        if report_id in self.refused or SETTABLE.get(report_id) != len(report):
            raise STALL
        self.result = 0
        if report_id == 0x04:
            self.state, self.counters = READY, 0
        elif report_id == 0x21:
            self.inking = bool(value)
        elif report_id == 0x32:
            if value not in self._counter_modes:
                raise STALL
            self.counters = value
        elif report_id == 0x93:
            self.operation_mode = value
        elif self.state != (IMAGE if report_id in (0x26, 0x27) else READY):
            self.result = 2
        elif report_id == 0x20:
            self._show(None)
        else:
            self._take_image(report)

    def reports(self, samples):
        """One for each of (x, y, down, pressure) in millimetres, or of None when the pen is away."""
        was_near = False
        for sample in samples:
            self.milliseconds += 1000 // self.rate
            silent = self.state == ENCRYPTED or self.operation_mode or not (sample or was_near)
            was_near = bool(sample)
            yield None if silent else self._report(sample)

    def _report(self, sample):
        words = [0, 0, 0]
        if sample:
            x, y, down, pressure = sample
            flags = 0x8000 | 0x1000 * bool(down) | round(pressure * self.capability[2])
            words = [flags, round(100 * x), round(100 * y)]
            self.shows_ink |= bool(self.inking and down)
        self.sequence += 1
        words += [[], [self.milliseconds], [self.sequence], [self.milliseconds, self.sequence]][self.counters]
        report_id = [0x01, 0x30, 0x30, 0x34][self.counters]
        return struct.pack(f">B{len(words)}H", report_id, *(word % 2**16 for word in words))

    def _take_image(self, report):
        time.sleep(self.image_seconds)
        while not self.screen_works:
            time.sleep(0.01)
        if report[0] == 0x25 and report[1] == 1 and (self.refuses_zlib or not self.encodings):
            self.result = 4
        elif report[0] == 0x25:
            self.state, self._encoding, self._image = IMAGE, report[1], b""
        elif report[0] == 0x26:
            self._image += report[3 : 3 + int.from_bytes(report[1:3], "little")]
        else:
            self.state = READY
            if report[1] == 0:
                image = zlib.decompress(self._image) if self._encoding == 1 else self._image
                width, height = self.capability[3:]
                assert len(image) == (width + 7) // 8 * height
                self._show(image)

    def _show(self, picture):
        self.shows_ink = False
        self.pictures.append(picture)


class TopazHsb:
    vendor, product, rate = 0x06A8, 0x0043, 100

    def __init__(self):
        self.sent = []

    def get_feature(self, report_id):
        raise STALL

    def set_feature(self, report):
        self.sent.append(report)

    def reports(self, samples):
        for sample in samples:
            x, y = (450 + round(mm * 410 / 25.4) for mm in (sample or (0, 0))[:2])
            status = 0xC0 | bool(sample[2]) if sample else 0x80
            yield bytes([5, status, x & 0x7F, x >> 7, y & 0x7F, y >> 7, 0x08, 0x4C])
