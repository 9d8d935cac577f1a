"""Makes a kiosk one of the site's doors: a new door, or the successor of a dead one."""

import re
from collections.abc import Collection
from pathlib import Path

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.errors import Code, EdgesigError
from edgesig.names import door_name
from edgesig.private import private_folder, write_private
from edgesig.protocol import adoption
from edgesig.protocol.admin import Adopt, Bundle, Identify, Identity, Status
from edgesig.protocol.client import Caller
from edgesig.site.doors import Doors, connect, is_on_this_machine, is_outdated
from edgesig.site.hosts import LOCAL, checked_door_host
from edgesig.site.keys import change_key
from edgesig.site.model import Door, SiteState
from edgesig.site.opening import is_site, open_site
from edgesig.site.publishing import publish
from edgesig.site.recovery.sealing import is_opened
from edgesig.site.results import Change, Refusal, SiteReport, Tell, quiet
from edgesig.site.retiring import forget_door, note_unemptied
from edgesig.site.settings import check_door, read_settings, set_door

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
    confirmed: Collection[Change] | None = None,
) -> SiteReport[Bundle]:
    """Then publishes. A new site's folder and KEY are made only once the kiosk has been found to be free.

    `fingerprint` is as read from the kiosk itself. With `new_key`, KEY need not be the one used so far.
    `confirmed` is as in `publish`.
    """
    door, host, expected = door_name(name), checked_door_host(host), checked_fingerprint(fingerprint)
    check_door(folder, door, host)
    _check_off_the_kiosk(host, folder, key_path)
    hosts, (state, known) = read_settings(folder).doors, _known(folder)
    key = _key_for(folder, key_path, state, known.get(door), new_key)
    with connect(host, may_ask=may_ask, accept_new_host=True) as admin:
        if is_outdated(admin.ask(Status())):
            raise EdgesigError(f"{host}: its edgesig is too old to be adopted; install the package there")
        identity = admin.ask(Identify())
        if adoption.fingerprint(identity) != expected:
            raise EdgesigError(
                f"{host}: its fingerprint is not {expected}; check the host, and what "
                "`sudo edgesig status` shows on the kiosk itself"
            )
        _check_free(folder, key, door, host, identity, hosts, {*known, *state.retired})
        _check_predecessor(hosts.get(door, host), key, door, host, identity, tell)
        with open_site(private_folder(folder), may_create=True) as site:
            with site.transaction():
                change_key(site, key := _stored(key, key_path, tell))
                site.audit([door], "adopt", reason=f"{host}, fingerprint {expected}")
                former = known[door].status if door in known else None
                if former and former.bundle and former.fingerprint != expected:
                    note_unemptied(site, door)
            _hand_over(admin, identity, key.kiosk_key(door).to_text(), host)
            set_door(folder, door, host)
            with site.transaction():
                for other in known.keys() - {door, *hosts}:
                    if _serves(identity, key, other):
                        forget_door(site, other, f"its kiosk is now {door}")
    tell(f"{door}: adopted {host}")
    return publish(folder, key_path, tell, confirmed=confirmed, reach=Doors({}, may_ask=may_ask))


def _known(folder: Path) -> tuple[SiteState, dict[str, Door]]:
    if not is_site(folder):
        return SiteState(), {}
    with open_site(folder) as site, site.reading():
        return site.state, dict(site.doors)


def checked_fingerprint(typed: str) -> str:
    digits = re.sub(r"[\s:–-]", "", typed.lower())
    if not re.fullmatch(r"[0-9a-f]{16}", digits):
        raise EdgesigError(f"'{typed}' is not a fingerprint, which looks like 3f9a-07c2-5be1-d480")
    return "-".join(re.findall("....", digits))


def own_fingerprint(host: str) -> str | None:
    """Of a daemon on this machine, where no network can have put another in its place."""
    if not is_on_this_machine(host):
        return None
    with connect(host) as admin:
        return adoption.fingerprint(admin.ask(Identify()))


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


def _key_for(folder: Path, key_path: Path, state: SiteState, known: Door | None, new_key: bool) -> SiteKey:
    key = load_site_key(key_path) if key_path.exists() or key_path.is_symlink() else None
    if not new_key and state.key not in (None, key and key.fingerprint):
        cause = "the key of another site" if key else "no such key"
        raise Refusal(
            f"{key_path}: {cause}",
            f"give the key of {folder} with --key or, if it is lost or stolen, add --new-key",
        )
    if new_key and key and known and known.status and known.status.owner == key.fingerprint:
        raise EdgesigError(f"{key_path}: '{known.name}' has had this key already; name a new file with --key")
    return key or SiteKey.generate()


def _stored(key: SiteKey, key_path: Path, tell: Tell) -> SiteKey:
    """Before any kiosk depends on it. Another adoption may have made one meanwhile."""
    if not key_path.exists():
        private_folder(key_path.parent)
        write_private(key_path, key.to_text().encode())
        tell("created the site's key; `edgesig backup` saves it with all the rest")
    return load_site_key(key_path)


def _check_free(
    folder: Path,
    key: SiteKey,
    door: str,
    host: str,
    identity: Identity,
    listed: Collection[str],
    known: set[str],
) -> None:
    if identity.owner not in (None, key.fingerprint):
        raise EdgesigError(
            f"{host}: it belongs to another site's key; to free it, run `sudo edgesig setup --disown` there",
            Code.OWNED,
        )
    for other in {*listed} - {door}:
        if _serves(identity, key, other):
            raise EdgesigError(f"{host}: it is already the door '{other}'; retire that door first")
    names = {None, door, *known}
    if identity.owner and not any(_serves(identity, key, name) for name in names):
        raise EdgesigError(
            f"{host}: it has this key, but is a door that {folder} does not know; "
            "check the folder's name, or run `sudo edgesig setup --disown` there"
        )


def _check_predecessor(
    before: str, key: SiteKey, door: str, host: str, identity: Identity, tell: Tell
) -> None:
    """A kiosk that the site no longer reaches would admit its people for ever."""
    if before == host:
        return
    try:
        with connect(before) as admin:
            found = admin.ask(Identify())
    except EdgesigError:
        tell(f"{door}: {before} does not answer and will get no more changes; see that it stays out of use")
        return
    if found != identity and _serves(found, key, door):
        raise EdgesigError(
            f"the door '{door}' is alive at {before}, and would miss every revocation from now on; "
            "give the new door another name, or retire this one first"
        )


def _serves(identity: Identity, key: SiteKey, door: str | None) -> bool:
    return identity.door_id == key.kiosk_key(door).door_id.hex()


def _hand_over(admin: Caller, identity: Identity, kiosk_key: str, host: str) -> None:
    if admin.ask(Adopt(adoption.sealed_for(identity, kiosk_key))).proof != adoption.proof(kiosk_key):
        raise EdgesigError(f"{host}: it shows the kiosk's fingerprint, but does not hold that kiosk's key")
