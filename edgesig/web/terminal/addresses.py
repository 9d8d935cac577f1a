"""The terminal's three addresses. Each ends in a secret of its own, which outlasts a restart."""

import secrets
from enum import StrEnum, auto
from pathlib import Path

import msgspec

from edgesig.errors import EdgesigError
from edgesig.private import private_folder, write_private

FILE_NAME = "addresses.json"


class Role(StrEnum):
    STAFF = auto()
    CUSTOMER = auto()
    TILL = auto()


Addresses = dict[Role, str]


def secret_in(address: str) -> str:
    return address.partition("#")[2]


def read_addresses(state: Path) -> Addresses:
    path = state / FILE_NAME
    try:
        return msgspec.json.decode(path.read_bytes(), type=Addresses)
    except FileNotFoundError:
        raise EdgesigError(f"{path}: no such file; has the terminal been started?") from None
    except msgspec.DecodeError as error:
        raise EdgesigError(f"{path}: {error}; delete it, and the next start makes new addresses") from None


def settle_addresses(state: Path, server: str) -> Addresses:
    path = private_folder(state) / FILE_NAME
    known = read_addresses(state) if path.exists() else {}
    addresses = {
        role: f"{server}{role}#{secret_in(known.get(role, '')) or secrets.token_urlsafe(24)}" for role in Role
    }
    if addresses != known:
        write_private(path, msgspec.json.encode(addresses))
    return addresses
