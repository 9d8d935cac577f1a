"""What staff do about learning: see it, undo it, confirm a near miss, and watch someone sign."""

import secrets
import time
from pathlib import Path

from edgesig.bundle.contents import recipe_in, template_in
from edgesig.bundle.keys import SiteKey
from edgesig.errors import Code, EdgesigError
from edgesig.ink.samples import Ink
from edgesig.matching.learning import MAX_LEARNT, learn, pack_learnt, unpack_learnt
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays
from edgesig.protocol import admin
from edgesig.protocol.admin import KeptInk, Undone, Vouch, Vouched
from edgesig.protocol.client import Caller
from edgesig.protocol.records import Record, RecordKind, RecordTable
from edgesig.site.database import Site
from edgesig.site.doors import NO_DOORS, Doors
from edgesig.site.keys import records_cipher, require_key
from edgesig.site.model import Person, Undo, template_key
from edgesig.site.news import covers
from edgesig.site.opening import open_site
from edgesig.site.operations import changing, refresh, require_doors, sync_doors, syncing
from edgesig.site.people import Directory
from edgesig.site.results import SiteReport, quiet
from edgesig.site.settings import SITE_NAME
from edgesig.site.templates import Parts


def kept_at(door: Caller, user: str | None) -> list[KeptInk]:
    return [ink for page in door.follow(admin.Learnt(user)) for ink in page.inks]


def kept_by_site(site: Site, key: SiteKey, kind: RecordKind, person: str | None = None) -> list[Record]:
    """As last fetched, oldest first. A record's `origin` is its door."""
    with site.reading():
        return RecordTable(site.db, records_cipher(key)).find(kind, person, with_data=person is not None)


def template_of(site: Site, key: SiteKey, person: Person) -> tuple[Recipe, TemplateArrays]:
    with site.reading():
        scoring = site.state.scoring
        built = (
            site.templates.get(template_key(scoring.builder, person.access.enrolment)) if scoring else None
        )
        if not (scoring and built and built.digest) or site.tombstones.has_left(person.id):
            raise EdgesigError(f"{person.name}: has no published signatures; enrol them, and publish")
    parts = Parts(site, key)
    return recipe_in(parts.get(scoring.recipe).content), template_in(parts.get(built.digest).content)


def changes(
    folder: Path, key_path: Path, user: str | None, reach: Doors = NO_DOORS
) -> SiteReport[list[KeptInk]]:
    """What each door has learnt or holds, once they have shared it."""
    with open_site(folder) as site:
        with changing(site) as reading:
            require_doors(site, reading)
            person = Directory(site).one(user).id if user else None
        with syncing(site, key_path, reading, reach) as sync:
            sync.run()
            sync.report.answers = sync.each(lambda link: kept_at(link.admin, person), sync.done_doors)
        return sync.conclude(must_be_current=False)


def undo(
    folder: Path,
    key_path: Path,
    user: str | None,
    since: float | None = None,
    before: float | None = None,
    attempts: list[str] | None = None,
    reach: Doors = NO_DOORS,
) -> SiteReport[Undone]:
    """Undoes all that meets every condition given, also what a door that is down has yet to report."""
    with open_site(folder) as site:
        table = RecordTable(site.db, records_cipher(require_key(site, key_path, quiet)))
        with changing(site) as reading:
            require_doors(site, reading)
            person = Directory(site).one(user) if user else None
            end = before if attempts else min(before or time.time(), time.time())
            span = Undo(person.id if person else None, since, end, tuple(attempts) if attempts else None)
            learnt = table.find(RecordKind.LEARNT, span.person, with_data=False)
            earlier = {each.id for each in learnt if each.ended}
            table.end([each for each in learnt if covers(span, each)], "")
            site.update_state(undone=(*site.state.undone, span))
            site.audit(person.granted.doors if person else site.doors, "unlearn", person)
        sync = sync_doors(site, key_path, reading, reach)
        with site.transaction():
            ended = [each.id for each in table.find(RecordKind.LEARNT, span.person, False) if each.ended]
            if not (sync.report.faults or sync.setbacks):  # no door has anything left to report
                site.update_state(undone=())
        undone = Undone([attempt for attempt in ended if attempt not in earlier])
        sync.report.answers = dict.fromkeys(sync.done_doors, undone)
        return sync.conclude(must_be_current=True)


def confirm(folder: Path, key_path: Path, attempt: str, reach: Doors = NO_DOORS) -> SiteReport[Vouched]:
    """Staff vouch that a refused attempt was its owner's."""

    def vouch(door: Caller, _: str) -> Vouched | None:
        try:
            return door.ask(Vouch(attempt))
        except EdgesigError as error:
            if error.code != Code.UNKNOWN_ATTEMPT:
                raise
            return None

    with open_site(folder) as site:
        require_doors(site, reading := refresh(site))
        report = sync_doors(site, key_path, reading, reach, vouch).conclude(must_be_current=False)
    report.answers = {door: answer for door, answer in report.answers.items() if answer}
    if not report.answers:
        unasked = "".join(f"; {name}: {fault}" for name, fault in report.faults.items())
        raise EdgesigError(
            f"{attempt}: no door holds that attempt; only recent near misses are held{unasked}"
        )
    return report


def witness(folder: Path, key_path: Path, user: str, ink: Ink, reach: Doors = NO_DOORS) -> SiteReport[None]:
    """Learns a signature that was given under the eyes of staff."""
    with open_site(folder) as site:
        key = require_key(site, key_path, quiet)
        with changing(site) as reading:
            person = Directory(site).one(user)
            if not site.state.settings.learning:
                raise EdgesigError(f"{folder / SITE_NAME}: learning is off")
            table = RecordTable(site.db, records_cipher(key))
            earlier = [unpack_learnt(r.data) for r in table.find(RecordKind.LEARNT, person.id) if r.data]
            learnt = learn(*template_of(site, key, person), earlier[-MAX_LEARNT:], ink, 0, vouched=True)
            if learnt is None:
                raise EdgesigError(
                    f"{person.name}: that is too unlike their enrolled signatures to be learnt; "
                    "use `enroll --replace`"
                )
            enrolment, data = person.granted.enrolment or "", pack_learnt(learnt[-1])
            record = Record(
                secrets.token_hex(12), person.id, RecordKind.LEARNT, time.time(), enrolment, True, data=data
            )
            table.merge(record, "")
            site.audit(person.granted.doors, "vouch", person, "signed before staff")
        sync = sync_doors(site, key_path, reading, reach)
        sync.report.answers = dict.fromkeys(sync.done_doors)
        return sync.conclude(must_be_current=True)
