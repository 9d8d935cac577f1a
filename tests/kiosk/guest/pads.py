"""Runs inside the guest: a simulated signature pad behind the kernel's uhid, plugged in while it runs.

`pads.py MODEL` takes names of files of samples from /run/pad, and keeps the screen's state in /run/screen.
No real pad's report descriptor is published, so these only declare the published reports.
"""

import json
import os
import struct
import sys
import threading
import time
from pathlib import Path

from pad_firmware import SETTABLE, Stu, TopazHsb

ORDERS, SCREEN = Path("/run/pad"), Path("/run/screen")
GET_REPORT, GET_REPLY, CREATE, INPUT, SET_REPORT, SET_REPLY = 9, 10, 11, 12, 13, 14  # from linux/uhid.h
EVENT_BYTES, USB = 4380, 3
PEN_PAGE, VENDOR_PAGE = "05 0d 09 02", "06 00 ff 09 01"


def descriptor(usage, inputs, features):
    """Each report is so many plain bytes, counted with its id. An id of 0 stands for none."""
    text = f"{usage} a1 01 06 00 ff 15 00 26 ff 00 75 08"
    for item, reports in (("81", inputs), ("b1", features)):
        for report_id, length in reports.items():
            text += f" 85 {report_id:02x}" * bool(report_id) + f" 09 01 95 {length - 1:02x} {item} 02"
    return bytes.fromhex(text + " c0")


STU_REPORTS = {0x01: 7, 0x30: 9, 0x34: 11}, SETTABLE | {0x03: 5, 0x08: 17, 0x09: 17}
MODELS = {
    "stu": (Stu(), descriptor(PEN_PAGE, *STU_REPORTS)),
    "stu-without-pen-usage": (Stu(), descriptor(VENDOR_PAGE, *STU_REPORTS)),
    "stu-541": (Stu(), descriptor(PEN_PAGE, *STU_REPORTS)),
    "hsb": (TopazHsb(), descriptor(VENDOR_PAGE, {0: 9}, {})),
}


def answer(uhid, firmware):
    while True:
        event = os.read(uhid, EVENT_BYTES)
        kind, request, report_id, size = struct.unpack_from("=IIBxH", event)
        try:
            if kind == GET_REPORT:
                report = firmware.get_feature(report_id)
                os.write(uhid, struct.pack("=IIHH", GET_REPLY, request, 0, len(report)) + report)
            elif kind == SET_REPORT:
                firmware.set_feature(event[12 : 12 + size])
                note_screen(firmware)
                os.write(uhid, struct.pack("=IIH", SET_REPLY, request, 0))
        except OSError as error:
            os.write(uhid, struct.pack("=IIH", kind + 1, request, error.errno))


def note_screen(firmware):
    if firmware.pictures:
        state = "inking" if firmware.inking else "blank" if firmware.is_blank else "picture"
        if not SCREEN.exists() or SCREEN.read_text().split()[-1] != state:
            with SCREEN.open("a") as states:
                print(state, file=states)


def main(model):
    firmware, described = MODELS[model]
    product = 0xA9 if model == "stu-541" else firmware.product
    uhid = os.open("/dev/uhid", os.O_RDWR)
    identity = USB, firmware.vendor, product, 0, 0
    os.write(uhid, struct.pack("=I256sHHIIII", CREATE, model.encode(), len(described), *identity) + described)
    threading.Thread(target=answer, args=[uhid, firmware], daemon=True).start()
    os.mkfifo(ORDERS)
    for order in os.fdopen(os.open(ORDERS, os.O_RDWR)):
        for report in firmware.reports(json.loads(Path(order.strip()).read_text())):
            time.sleep(1 / firmware.rate)
            if report:
                os.write(uhid, struct.pack("=IH", INPUT, len(report)) + report)


main(sys.argv[1])
