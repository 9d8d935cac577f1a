"""From an enrolment folder to a bundle."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from edgesig.bundle.contents import Person
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.layout import MAX_USERS
from edgesig.bundle.reader import Bundle, BundleError, is_bundle
from edgesig.bundle.writer import write_bundle
from edgesig.errors import EdgesigError
from edgesig.formats.folders import Writer, scan_folder
from edgesig.matching.recipe import Recipe
from edgesig.names import door_name
from edgesig.private import private_folder, remove_partials
from edgesig.site.export.keys import site_key_for, write_kiosk_key
from edgesig.site.export.users import enrol_writer, is_current, method_digest
from edgesig.site.leavers import LEAVERS_NAME, read_leavers
from edgesig.site.roster import read_roster

MIN_USERS_FOR_WORKERS = 8  # fewer are enrolled before a worker has started

Tell = Callable[[str], None]
Outcome = Person | EdgesigError


@dataclass(frozen=True)
class Export:
    users: list[str]
    enrolled: list[str]  # the others' templates came from the previous bundle
    sequence: int
    kiosk_key_path: Path


def export_folder(
    folder: Path,
    output: Path,
    key_path: Path,
    recipe: Recipe,
    door: str | None = None,
    tell: Tell = lambda line: None,
) -> Export:
    """`tell` gets lines for the person exporting: progress, dropped references, advice and warnings."""
    door = None if door is None else door_name(door)
    writers, badges = _people(folder, door, tell)
    is_new_site = not key_path.exists()
    key = site_key_for(output, key_path, door)
    if is_new_site:
        tell(f"created {key_path}: back it up, and keep it off the kiosks")
    private_folder(output.parent)
    remove_partials(output)

    with ExitStack() as previous_open:
        previous = _previous_bundle(output, key, tell)
        if previous:
            previous_open.enter_context(previous)
        if door and not writers and not (previous and previous.door == door):
            _check_door_is_known(folder, door)
        kiosk_key_path = write_kiosk_key(key, key_path, door)
        method = method_digest(recipe)
        changed = [writer for writer in writers if not (previous and is_current(previous, writer, method))]
        sequence = max(time.time_ns() // 1_000_000, previous.sequence + 1 if previous else 0)

        def records() -> Iterator[Person]:
            fresh = _enrol_all(partial(enrol_writer, recipe, method), changed, tell)
            for record in _all_or_none(_merged(writers, changed, fresh, previous), folder, tell):
                yield replace(record, badges=tuple(badges[record.name]))
            previous_open.close()  # Windows replaces no open file

        write_bundle(output, key, recipe, records(), sequence, door)
    return Export(list(badges), [writer.name for writer in changed], sequence, kiosk_key_path)


def _people(folder: Path, door: str | None, tell: Tell) -> tuple[list[Writer], dict[str, list[str]]]:
    """Who belongs in the bundle, and their badges."""
    everyone = {writer.name: writer for writer in scan_folder(folder)}
    roster, leavers = read_roster(folder), read_leavers(folder)
    badges = roster.admitted(everyone, door)
    for warning in roster.warnings(everyone, door):
        tell(warning)
    for name in sorted(leavers.intersection(badges)):
        tell(f"{name}: listed in {LEAVERS_NAME}; left out")
        del badges[name]
    if len(badges) > MAX_USERS:
        raise EdgesigError(f"{folder}: more than the limit of {MAX_USERS:,} users")
    return [everyone[name] for name in badges], badges


def _check_door_is_known(folder: Path, door: str) -> None:
    """A door's last person may leave; but a new door that nobody is given is a slip of the keyboard."""
    roster = read_roster(folder)
    if roster.has_doors and door not in roster.doors:
        known = ", ".join(sorted(roster.doors)) or "none"
        raise EdgesigError(f"{roster.path}: nobody may open '{door}'; its doors are: {known}")


def _previous_bundle(output: Path, key: SiteKey, tell: Tell) -> Bundle | None:
    try:
        return Bundle(output, key) if is_bundle(output) else None
    except BundleError as error:
        tell(f"replacing a bundle that does not open ({error})")
        return None


def _enrol_all(enrol: Callable[[Writer], Outcome], writers: list[Writer], tell: Tell) -> Iterator[Outcome]:
    if len(writers) >= MIN_USERS_FOR_WORKERS:
        from edgesig.training.parallel import run_all

        tell(f"enrolling {len(writers)} users")
        yield from run_all(enrol, writers, "Enrolling")
        return
    for number, writer in enumerate(writers, start=1):
        tell(f"enrolling {number}/{len(writers)}: {writer.name}")
        yield enrol(writer)


def _merged(
    writers: list[Writer], changed: list[Writer], fresh: Iterator[Outcome], previous: Bundle | None
) -> Iterator[tuple[str, Outcome]]:
    changed_names = {writer.name for writer in changed}
    for writer in writers:
        kept = previous.find(writer.name) if previous and writer.name not in changed_names else None
        yield writer.name, kept or next(fresh)
    next(fresh, None)  # lets the workers and the progress bar finish


def _all_or_none(outcomes: Iterable[tuple[str, Outcome]], folder: Path, tell: Tell) -> Iterator[Person]:
    faults, notes = [], []
    for name, outcome in outcomes:
        if isinstance(outcome, EdgesigError):
            faults.append(f"'{name}' ({outcome})")
            continue
        notes += [f"{name}: dropped {file}: {reason}" for file, reason in outcome.notes["dropped"].items()]
        notes += [f"{name}: {advice}" for advice in outcome.notes["advice"]]
        yield outcome
    for note in notes:  # only now, so as not to break up the progress bar
        tell(note)
    if faults:
        raise EdgesigError(f"{folder}: nothing exported; cannot enrol {', '.join(faults)}")
