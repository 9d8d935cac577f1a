"""PINs, for someone who cannot sign. The site keeps only a salted, slow hash."""

import secrets
import time
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from edgesig.bundle.pins import hash_pin
from edgesig.errors import EdgesigError
from edgesig.site.access import read_access
from edgesig.site.dates import read_period
from edgesig.site.register import read_register, site_lock, write_register
from edgesig.site.results import Refusal

DIGITS = 8
DEFAULT_DAYS = 30
MAX_DAYS = 3660


@dataclass(frozen=True)
class DrawnPin:
    user: str
    pin: str
    until: float  # the first moment at which it no longer opens


def draw_pin(folder: Path, user: str, days: int = DEFAULT_DAYS) -> DrawnPin:
    """It replaces any that they had, and lasts to the end of the day `days` from now."""
    if not 1 <= days <= MAX_DAYS:
        raise EdgesigError(f"a PIN lasts from 1 to {MAX_DAYS} days")
    with site_lock(folder):
        register = read_register(folder)
        access = read_access(folder, register)
        name = access.person_named(user)
        if name not in access.people or access.people[name].left:
            raise Refusal(f"{name}: has left, and must be admitted again first", "use `revoke --lift --site`")
        pin = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"
        until = read_period("", str(date.fromtimestamp(time.time()) + timedelta(days))).end or 0
        register.pins[name] = hash_pin(pin, until)
        write_register(folder, register)
    return DrawnPin(name, pin, until)


def remove_pin(folder: Path, user: str) -> str:
    """Gives their name. Doors take the PIN until the next `publish`."""
    with site_lock(folder):
        register = read_register(folder)
        name = read_access(folder, register).person_named(user)
        register.pins.pop(name, None)
        write_register(folder, register)
    return name
