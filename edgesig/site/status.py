"""How each door is now, and how that differs from what it should be."""

from dataclasses import dataclass, field
from pathlib import Path

from edgesig.protocol.admin import Bundle, KioskStatus, Status
from edgesig.site.contact import contact_with
from edgesig.site.doors import NO_DOORS, Doors, is_outdated
from edgesig.site.overview import OUTDATED, overview_of
from edgesig.site.results import Problem, Report

ONE_ROUND_MS = 3600_000  # different doors' bundles are exported one after another, within this


@dataclass(frozen=True)
class DoorStatus:
    status: KioskStatus | None  # None: it is down
    old: str | None = None  # why its bundle was found to be old
    not_revoked: list[str] = field(default_factory=list)  # leavers whom it admitted until this contact
    findings: list[tuple[str, str]] = field(default_factory=list)  # kinds and texts
    last_contact: float | None = None


def site_status(folder: Path, key_path: Path, reach: Doors = NO_DOORS) -> Report[DoorStatus]:
    """Done only if every door answers and is owed nothing, and the folder withdraws nothing unpublished."""
    with contact_with(folder, key_path, reach) as contact:
        contact.require_doors()
        contact.withdraw()
        old = {door for door, visit in contact.reached.items() if visit.record.due is not None}
        contact.catch_up()
        statuses = {door: visit.status for door, visit in contact.reached.items()}
    report, seen = contact.report, overview_of(contact.access, contact.register)
    report.problems[:0], report.changes = seen.problems, seen.changes
    for door in dict.fromkeys([*seen.doors, *statuses]):
        state = seen.doors.get(door)
        findings = list(state.findings()) if state else []
        findings += [
            ("pending", f"{c.user}: {c.text}, once published") for c in seen.changes if c.door == door
        ]
        was_old = (
            "old bundle; it now has the one last published" if state and not state.owed else "old bundle"
        )
        why = was_old if door in old else None
        last_contact = state.last_contact if state else None
        report.answers[door] = DoorStatus(
            statuses.get(door), why, contact.mended.get(door, []), findings, last_contact
        )
        if state and (state.is_ahead or state.owed) and door not in report.faults:
            report.fail(door, "does not hold what this folder last published")
    if losers := sorted({change.user for change in seen.changes if change.narrows}):
        report.problems.append(Problem(f"not yet withdrawn from {', '.join(losers)}; run `edgesig publish`"))
    for warning in contact.access.warnings:
        report.note(warning)
    return report


def kiosks_status(doors: Doors) -> Report[DoorStatus]:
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
    return Report(answers, asked.faults)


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
