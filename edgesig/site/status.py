"""How each door is now, and how that differs from what it should be."""

from dataclasses import dataclass, field
from pathlib import Path

from edgesig.protocol.admin import Bundle, KioskStatus, Status
from edgesig.site.doors import NO_DOORS, Doors, is_outdated
from edgesig.site.opening import open_site
from edgesig.site.operations import refresh, require_doors, sync_doors
from edgesig.site.overview import OUTDATED, overview
from edgesig.site.results import SiteReport

ONE_ROUND_MS = 3600_000  # different doors' bundles are exported one after another, within this


@dataclass(frozen=True)
class DoorStatus:
    status: KioskStatus | None  # None: it is down
    old: str | None = None  # why its bundle was found to be old
    not_revoked: list[str] = field(default_factory=list)  # leavers whom it admitted until this contact
    findings: list[tuple[str, str]] = field(default_factory=list)  # kinds and texts
    last_contact: float | None = None


def site_status(folder: Path, key_path: Path, reach: Doors = NO_DOORS) -> SiteReport[DoorStatus]:
    """Done only if every door answers and holds what it should, and the folder is clear."""
    with open_site(folder) as site:
        notes: list[str] = []
        require_doors(site, reading := refresh(site, notes.append))
        sync = sync_doors(site, key_path, reading, reach)
        seen = overview(site, sync.policies)
    report = sync.conclude(must_be_current=True)
    report.problems[:0], report.changes = reading.problems, seen.proposed
    report.notes[:0] = [*notes, *reading.warnings]
    for name, link in sync.links.items():
        own = seen.doors.get(name)
        findings = list(own.findings()) if own else []
        waiting = (change for change in seen.proposed if change.door == name)
        findings += [
            ("pending", f"{change}, {'once published' if change.widens else 'until the files say otherwise'}")
            for change in waiting
        ]
        old = "old bundle; it now has the one last published" if link.was_updated else None
        before, after = link.first_status, link.status
        mended = sorted({*after.revoked} - {*before.revoked}) if before and after else []
        report.answers[name] = DoorStatus(
            after, old, mended, findings, own.door.last_contact if own else None
        )
    return report


def kiosks_status(doors: Doors) -> SiteReport[DoorStatus]:
    asked = doors.ask(lambda admin, _: admin.ask(Status()))
    bundles = {door: status.bundle for door, status in asked.answers.items() if status.bundle}
    answers = {
        door: DoorStatus(
            status,
            why_old(status.bundle, bundles) if status.bundle else None,
            findings=[OUTDATED] * is_outdated(status),
        )
        for door, status in asked.answers.items()
    }
    return SiteReport(answers, asked.faults)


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
