import pytest

from firmware_io.evdev import discovery
from firmware_io.hid import discovery as hid_discovery
from tests.support.hidraw import use_sockets
from tests.support.input_device import bitmap


@pytest.fixture
def plug(tmp_path, monkeypatch):
    """Empties sysfs, and gives a function that adds an input device to it."""
    monkeypatch.setattr(discovery, "SYSFS", tmp_path / "sys")
    monkeypatch.setattr(discovery, "NODES", tmp_path / "dev")
    monkeypatch.setattr(hid_discovery, "HID_DEVICES", tmp_path / "hid")
    monkeypatch.setattr(hid_discovery, "USB_DEVICES", tmp_path / "usb")
    monkeypatch.setattr(hid_discovery, "NODES", tmp_path / "dev")
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    (tmp_path / "dev/by-id").mkdir(parents=True)

    def plug(number, name, capabilities, product="0001", vendor="0001"):
        folder = tmp_path / f"sys/event{number}/device"
        (folder / "capabilities").mkdir(parents=True)
        (folder / "id").mkdir()
        (folder / "id/vendor").write_text(f"{vendor}\n")
        (folder / "id/product").write_text(f"{product}\n")
        (folder / "name").write_text(f"{name}\n")
        for file, codes in zip(
            ["capabilities/key", "capabilities/abs", "properties"], capabilities, strict=True
        ):
            (folder / file).write_text(bitmap(codes, discovery.WORD_BITS) + "\n")
        (node := tmp_path / f"dev/event{number}").touch()
        return node

    return plug


@pytest.fixture
def hidraw(monkeypatch):
    use_sockets(monkeypatch.setattr)
