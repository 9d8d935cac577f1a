"""Makes a kiosk one of the site's doors: a new door, or the successor of a dead one."""

import re
from pathlib import Path

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.errors import Code, EdgesigError
from edgesig.names import door_name
from edgesig.private import private_folder, write_private
from edgesig.protocol import adoption
from edgesig.protocol.admin import Adopt, Bundle, Identify, Identity
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import MethodNotFound
from edgesig.site.door_files import exchange_door_files
from edgesig.site.doors import Doors, connect
from edgesig.site.hosts import LOCAL, UNIX, checked_door_host
from edgesig.site.publishing import MayWiden, publish
from edgesig.site.recovery.keys import is_another_keys
from edgesig.site.recovery.sealing import is_opened
from edgesig.site.register import read_register, site_lock
from edgesig.site.results import Refusal, Report, Tell, quiet
from edgesig.site.settings import Site, check_door, read_site, set_door

STICKS = (Path("/media"), Path("/run/media"), Path("/mnt"))


def adopt(
    folder: Path,
    key_path: Path,
    name: str,
    host: str,
    fingerprint: str,
    tell: Tell = quiet,
    *,
    new_key: bool = False,
    may_ask: bool = False,
    may_widen: MayWiden | None = None,
) -> Report[Bundle]:
    """Then publishes. A new site's folder and KEY are made only once the kiosk has been found to be free.

    `fingerprint` is as read from the kiosk itself. With `new_key`, KEY need not be the one used so far.
    """
    door, host, expected = door_name(name), checked_door_host(host), checked_fingerprint(fingerprint)
    check_door(folder, door, host)
    _check_off_the_kiosk(host, folder, key_path)
    site, key = read_site(folder), _key_for(folder, key_path, door, new_key)
    with connect(host, may_ask=may_ask, accept_new_host=True) as admin:
        identity = _identity(admin, host)
        if adoption.fingerprint(identity) != expected:
            raise EdgesigError(
                f"{host}: its fingerprint is not {expected}; check the host, and what "
                "`sudo edgesig status` shows on the kiosk itself"
            )
        _check_free(site, key, door, host, identity)
        _check_predecessor(site, key, door, host, identity, tell)
        with site_lock(private_folder(folder)):
            key = _stored(key, key_path, tell)
            _hand_over(admin, identity, key.kiosk_key(door).to_text(), host)
            set_door(folder, door, host)
            # First, since the settings name the pen that the bundle must suit. `publish` tells of any fault.
            exchange_door_files(admin, folder, door)
    tell(f"{door}: adopted {host}")
    return publish(folder, key_path, tell, may_widen=may_widen, reach=Doors({}, may_ask=may_ask))


def checked_fingerprint(typed: str) -> str:
    digits = re.sub(r"[\s:–-]", "", typed.lower())
    if not re.fullmatch(r"[0-9a-f]{16}", digits):
        raise EdgesigError(f"'{typed}' is not a fingerprint, which looks like 3f9a-07c2-5be1-d480")
    return "-".join(re.findall("....", digits))


def own_fingerprint(host: str) -> str | None:
    """Of a daemon on this machine, where no network can have put another in its place."""
    if host != LOCAL and not host.startswith(UNIX):
        return None
    with connect(host) as admin:
        return adoption.fingerprint(_identity(admin, host))


def _check_off_the_kiosk(host: str, folder: Path, key_path: Path) -> None:
    """Whoever steals a kiosk must get neither the signing key nor anyone's signatures."""
    if host == LOCAL and not is_opened(folder) and not (_on_a_stick(folder) and _on_a_stick(key_path)):
        raise EdgesigError(
            f"{folder}: the key and signatures would lie readable on this kiosk; give a name that ends in "
            ".sealed, or keep both DIR and --key on a stick that is mounted under /media or /mnt"
        )


def _on_a_stick(path: Path) -> bool:
    return any(
        folder.is_mount() and any(place == folder or place in folder.parents for place in STICKS)
        for folder in (path.resolve(), *path.resolve().parents)
    )


def _key_for(folder: Path, key_path: Path, door: str, new_key: bool) -> SiteKey:
    key = load_site_key(key_path) if key_path.exists() or key_path.is_symlink() else None
    if not new_key and is_another_keys(folder, key):
        cause = "the key of another site" if key else "no such key"
        raise Refusal(
            f"{key_path}: {cause}",
            f"give the key of {folder} with --key or, if it is lost or stolen, add --new-key",
        )
    known = read_register(folder).doors.get(door)
    if new_key and key and known and known.status and known.status.owner == key.fingerprint:
        raise EdgesigError(f"{key_path}: '{door}' has had this key already; name a new file with --key")
    return key or SiteKey.generate()


def _stored(key: SiteKey, key_path: Path, tell: Tell) -> SiteKey:
    """Before any kiosk depends on it. Another adoption may have made one meanwhile."""
    if not key_path.exists():
        private_folder(key_path.parent)
        write_private(key_path, key.to_text().encode())
        tell("created the site's key; `edgesig backup` saves it with all the rest")
    return load_site_key(key_path)


def _identity(admin: Caller, host: str) -> Identity:
    try:
        return admin.ask(Identify())
    except MethodNotFound:
        raise EdgesigError(
            f"{host}: its edgesig is too old to be adopted; install the package there"
        ) from None


def _check_free(site: Site, key: SiteKey, door: str, host: str, identity: Identity) -> None:
    if identity.owner not in (None, key.fingerprint):
        raise EdgesigError(
            f"{host}: it belongs to another site's key; to free it, run `sudo edgesig setup --disown` there",
            Code.OWNED,
        )
    for other in site.doors.keys() - {door}:
        if _serves(identity, key, other):
            raise EdgesigError(f"{host}: it is already the door '{other}'; retire that door first")
    register = read_register(site.folder)
    names = {None, door, *register.doors, *register.retired}
    if identity.owner and not any(_serves(identity, key, name) for name in names):
        raise EdgesigError(
            f"{host}: it has this key, but is a door that {site.folder} does not know; "
            "check the folder's name, or run `sudo edgesig setup --disown` there"
        )


def _check_predecessor(
    site: Site, key: SiteKey, door: str, host: str, identity: Identity, tell: Tell
) -> None:
    """A kiosk that the site no longer reaches would admit its people for ever."""
    before = site.doors.get(door, host)
    if before == host:
        return
    try:
        with connect(before) as admin:
            found = admin.ask(Identify())
    except MethodNotFound:
        found = None
    except EdgesigError:
        tell(f"{door}: {before} does not answer and will get no more changes; see that it stays out of use")
        return
    if found is None or (found != identity and _serves(found, key, door)):
        raise EdgesigError(
            f"the door '{door}' is alive at {before}, and would miss every revocation from now on; "
            "give the new door another name, or retire this one first"
        )


def _serves(identity: Identity, key: SiteKey, door: str | None) -> bool:
    return identity.door_id == key.kiosk_key(door).door_id.hex()


def _hand_over(admin: Caller, identity: Identity, kiosk_key: str, host: str) -> None:
    if admin.ask(Adopt(adoption.sealed_for(identity, kiosk_key))).proof != adoption.proof(kiosk_key):
        raise EdgesigError(f"{host}: it shows the kiosk's fingerprint, but does not hold that kiosk's key")
