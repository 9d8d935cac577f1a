import runpy

import pytest

from tests.support.checkout import CHECKOUT


def test_32_bit_raspberry_pi_os_is_told_what_to_install(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")  # as its 64-bit kernel reports
    monkeypatch.setattr("sys.maxsize", 2**31 - 1)
    monkeypatch.setattr("setuptools.setup", lambda **_: pytest.fail("went on"))
    with pytest.raises(SystemExit, match=r"Raspberry Pi OS \(64-bit\)"):
        runpy.run_path(str(CHECKOUT / "setup.py"))
