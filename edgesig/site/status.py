"""How each door is now, and how that differs from what it should be."""

from dataclasses import dataclass, field
from pathlib import Path

from edgesig.protocol.admin import Bundle, KioskStatus, Status
from edgesig.protocol.alarms import CONTACT_ALARMS, AlarmKind
from edgesig.site import alarms
from edgesig.site.dates import local_time
from edgesig.site.doors import NO_DOORS, Doors, is_outdated
from edgesig.site.opening import open_site
from edgesig.site.operations import refresh, require_doors, sync_doors
from edgesig.site.overview import OUTDATED, Overview, overview
from edgesig.site.results import Problem, SiteReport

ONE_ROUND_MS = 3600_000  # different doors' bundles are exported one after another, within this
HEALTH = (AlarmKind.OFFLINE, AlarmKind.OUT_OF_ORDER)
ACKNOWLEDGE = "once it is dealt with, run `edgesig acknowledge`"


@dataclass(frozen=True)
class DoorStatus:
    status: KioskStatus | None  # None: it is down
    old: str | None = None  # why its bundle was found to be old
    not_revoked: list[str] = field(default_factory=list)  # leavers whom it admitted until this contact
    findings: list[tuple[str, str]] = field(default_factory=list)  # kinds and texts
    last_contact: float | None = None
    alarms: list[str] = field(default_factory=list)  # the open ones

    @property
    def needs_attention(self) -> bool:
        return bool(self.alarms or (self.status and alarms.faults_of(self.status)))


def site_status(folder: Path, key_path: Path, reach: Doors = NO_DOORS) -> SiteReport[DoorStatus]:
    """Done only if every door answers and holds what it should, and the folder is clear."""
    with open_site(folder) as site:
        notes: list[str] = []
        require_doors(site, reading := refresh(site, notes.append))
        sync = sync_doors(site, key_path, reading, reach)
        seen = overview(site, sync.policies)
    report = sync.conclude(must_be_current=True)
    report.problems[:0], report.changes = reading.problems, seen.proposed
    report.notes[:0] = [
        *notes,
        *reading.warnings,
        *(f"{fault}; it is tried again" for fault in seen.state.notify_faults),
    ]
    report.problems += (Problem(text, hint=ACKNOWLEDGE) for text in _other_alarms(seen))
    for name, link in sync.links.items():
        own = seen.doors.get(name)
        findings = list(own.findings()) if own else []
        waiting = (change for change in seen.proposed if change.door == name)
        findings += [
            ("pending", f"{change}, {'once published' if change.widens else 'until the files say otherwise'}")
            for change in waiting
        ]
        findings += [
            ("alarm", f"{alarms.title(alarm, seen.people)}; it is acknowledged")
            for alarm in seen.alarms
            if alarm.door == name
            and alarm.is_acknowledged
            and not alarm.ended
            and alarm.kind in CONTACT_ALARMS
        ]
        old = "it had another bundle, and now has the site's present one" if link.was_updated else None
        before, after = link.first_status, link.status
        mended = sorted({*after.revoked} - {*before.revoked}) if before and after else []
        report.answers[name] = DoorStatus(
            after, old, mended, findings, own.door.last_contact if own else None, _open_alarms(seen, name)
        )
    return report


def present_troubles(folder: Path) -> list[str]:
    """For a service's journal, which `forget` cannot reach, so they name nobody. It asks no door."""
    with open_site(folder) as site, site.reading():
        lasting = [alarm for alarm in site.alarms.each() if not alarm.ended]
        return [
            *(f"alarm at {each.door or 'the site'}: {each.kind}" for each in lasting),
            *site.state.notify_faults,
        ]


def kiosks_status(doors: Doors) -> SiteReport[DoorStatus]:
    asked = doors.ask(lambda admin, _: admin.ask(Status()))
    bundles = {door: status.bundle for door, status in asked.answers.items() if status.bundle}
    answers = {
        door: DoorStatus(
            status,
            why_old(status.bundle, bundles) if status.bundle else None,
            findings=[OUTDATED] * is_outdated(status),
            alarms=_lasting_alarms(status),
        )
        for door, status in asked.answers.items()
    }
    return SiteReport(answers, asked.faults)


def _open_alarms(seen: Overview, door: str) -> list[str]:
    """A door that is offline or out of order says so in other ways."""
    return [
        f"{alarms.title(alarm, seen.people)}, {local_time(alarm.time)}"
        + (f" ({alarm.count} times)" if alarm.count > 1 else "")
        for alarm in seen.alarms
        if alarm.door == door and alarms.is_open(alarm) and alarm.kind not in HEALTH
    ]


def _other_alarms(seen: Overview) -> list[str]:
    """Those of the collected log, and of doors that have been removed."""
    others = {alarm.door for alarm in seen.alarms} - seen.doors.keys()
    return [text for door in sorted(others) for text in _open_alarms(seen, door)]


def _lasting_alarms(status: KioskStatus) -> list[str]:
    """A kiosk alone keeps no alarm that has ended."""
    return [*status.alarms, *(f"{lock.user} is locked until unlocked" for lock in status.locks if lock.final)]


def why_old(bundle: Bundle, others: dict[str, Bundle]) -> str | None:
    """Without a folder, only the other kiosks can tell."""
    newer = {
        name: other.sequence
        for name, other in others.items()
        if other.sequence - bundle.sequence > (0 if other.door == bundle.door else ONE_ROUND_MS)
    }
    if not newer:
        return None
    source = max(newer, key=newer.__getitem__)
    return f"old bundle, of sequence {bundle.sequence}; {source} has one of {newer[source]}"
