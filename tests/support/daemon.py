"""Former names of what is now in edgesig.demo.kiosk."""

from edgesig.demo.kiosk import PATIENCE, then_hover, wait_until
from edgesig.demo.kiosk import VirtualKiosk as Daemon

__all__ = ["PATIENCE", "Daemon", "then_hover", "wait_until"]
