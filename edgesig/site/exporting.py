"""Writes one bundle from a folder, for a kiosk that is filled by hand."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.layout import MAX_USERS
from edgesig.bundle.policy import Grant, Part
from edgesig.bundle.reader import BundleError, OpenBundle, is_bundle
from edgesig.bundle.writer import write_bundle
from edgesig.errors import EdgesigError
from edgesig.names import door_name
from edgesig.private import private_folder, remove_partials
from edgesig.site.database import Site
from edgesig.site.importing.leavers import LEAVERS_NAME
from edgesig.site.importing.proposals import ANY_DOOR, Reading
from edgesig.site.importing.roster import ROSTER_NAME
from edgesig.site.importing.writing import write_files
from edgesig.site.keys import check_output, require_key, write_kiosk_key
from edgesig.site.likely import closest, nearest_hint
from edgesig.site.link import issue_sequence
from edgesig.site.opening import open_folder
from edgesig.site.policies import Policies
from edgesig.site.publishing import Granting
from edgesig.site.results import Tell, quiet
from edgesig.site.settings import read_settings
from edgesig.site.templates import Parts, ScoringMethod, template_in


@dataclass(frozen=True)
class Export:
    users: list[str]
    enrolled: list[str]  # the others' templates had been built before
    sequence: int
    kiosk_key_path: Path
    method: ScoringMethod


@dataclass(frozen=True)
class _Previous:
    """The bundle that is about to be replaced."""

    sequence: int = 0
    door: str | None = None
    grants: tuple[Grant, ...] = ()


def export_folder(
    folder: Path,
    output: Path,
    key_path: Path,
    method: ScoringMethod = ScoringMethod(),  # noqa: B008
    door: str | None = None,
    tell: Tell = quiet,
) -> Export:
    """All or nothing. What `method` leaves open is as in site.toml.

    A folder without a database is only read.
    """
    door = None if door is None else door_name(door)
    with open_folder(folder) as site:
        method = _completed(method, ScoringMethod.of(folder, read_settings(folder)))
        method.recipe  # noqa: B018
        check_output(output, key_path, door)
        key = require_key(site, key_path, tell)
        parts, previous = Parts(site, key), _Previous()
        try:
            previous = _reuse(parts, method, key, output) if is_bundle(output) else previous
        except BundleError as error:
            tell(f"replacing a bundle that does not open ({error})")
        try:
            _check_is_newest(site, output, previous.sequence)
            granting = Granting(site, key, tell, method=method, extra_door=door, must_be_clear=True)
            reading = granting.run()
            with site.transaction():
                policies = Policies(site, time.time(), granting.scoring)
                grants = policies.grants_of(policy := policies.of(door, published=False))
                _check(site, reading, grants, door, previous)
                warnings = [*reading.warnings, *_left_out(site, reading, door), *granting.remarks]
                sequence = issue_sequence(
                    site, [name for name in site.doors if door in (None, name)], previous.sequence
                )
        except EdgesigError as error:
            raise EdgesigError(f"nothing exported: {error}", error.code) from None
        write_files(site, reading, tell)
        for warning in warnings:
            tell(warning)
        remove_partials(private_folder(output.parent) / output.name)
        write_bundle(output, key, policy, sequence, _all_parts(parts, policy.recipe, grants))
    enrolled = [grant.name for grant in grants if grant.enrolment in granting.built]
    return Export(
        [grant.name for grant in grants], enrolled, sequence, write_kiosk_key(key, key_path, door), method
    )


def _completed(given: ScoringMethod, own: ScoringMethod) -> ScoringMethod:
    chosen = given if given.name or given.recipe_path else own
    return ScoringMethod(chosen.name, chosen.recipe_path, given.security or own.security)


def _all_parts(parts: Parts, recipe: bytes, grants: list[Grant]) -> Iterator[Part]:
    yield parts.get(recipe)
    yield from map(Part.of, grants)
    yield from map(parts.get, dict.fromkeys(grant.template for grant in grants if grant.template))


def _reuse(parts: Parts, method: ScoringMethod, key: SiteKey, output: Path) -> _Previous:
    """Without a database, only the previous bundle has the templates. A damaged one is simply built again."""
    with OpenBundle(output, key) as bundle, parts.site.transaction():
        grants: list[Grant] = []
        with suppress(BundleError):
            grants += bundle.grants()
        for grant in grants if parts.site.is_temporary and bundle.builder == method.builder(key) else ():
            if grant.enrolment and grant.template:
                with suppress(BundleError):
                    content = template_in(Part(grant.template, bundle.part(grant.template)))
                    parts.keep_template(bundle.builder, grant.enrolment, content)
        return _Previous(bundle.sequence, bundle.door, tuple(grants))


def _check_is_newest(site: Site, output: Path, previous: int) -> None:
    """An export asks no door, so it goes by what they last said, and by the bundle that it replaces."""
    with site.reading():
        if any(door.is_ahead for door in site.doors.each()):
            raise EdgesigError(f"a door has a later bundle than {site.folder} made; run `edgesig publish`")
        if 0 < site.state.sequence < previous:
            raise EdgesigError(
                f"{output} is later than any made from {site.folder}, which may be an older copy; "
                "use the newest or, if this one is right, delete that bundle"
            )


def _check(site: Site, reading: Reading, grants: list[Grant], door: str | None, previous: _Previous) -> None:
    if not (reading.scan.users or any(person.granted.pin for person in site.people.each())):
        raise EdgesigError(
            f"{site.folder}: no signatures; give each person a folder in it, as in alice/1.csv"
        )
    if len(grants) > MAX_USERS:
        raise EdgesigError(f"{site.folder}: more than the limit of {MAX_USERS:,} users")
    # A door's last person may leave; but a new door that nobody is given is a typing error.
    if door and door not in site.doors and not grants and (site.doors or previous.door != door):
        known = sorted({*site.doors, *_named_doors(site)} - {door})
        raise EdgesigError(
            f"{ROSTER_NAME}: nobody may open '{door}'; "
            f"its doors are: {', '.join(known) or 'none'}{nearest_hint(door, known)}"
        )
    listed = reading.leavers.unknown | {
        site.people[person].name for person in reading.leavers.people.values()
    }
    leavers = {
        grant.enrolment: grant.name for grant in previous.grants if grant.name in listed and grant.enrolment
    }
    for grant in (grant for grant in grants if site.is_temporary and grant.enrolment in leavers):
        raise EdgesigError(
            f"{grant.name}: has the signatures of {leavers[str(grant.enrolment)]}, who left; "
            "delete the folder, or use `enroll --replace`"
        )


def _named_doors(site: Site) -> set[str]:
    return {door for person in site.people.each() for door in person.granted.doors} - {ANY_DOOR}


def _left_out(site: Site, reading: Reading, door: str | None) -> Iterator[str]:
    for person in site.people.each():
        if person.folder and site.tombstones.has_left(person.id):
            yield f"{person.name}: listed in {LEAVERS_NAME}; left out"
    if door is None or site.doors:
        return
    if not site.state.had_doors_column:
        yield f"{ROSTER_NAME} lists no doors, so '{door}' admits everyone in it"
    for other in sorted(_named_doors(site) - {door}):
        if door in other.split() or closest(other, [door]):
            yield f"'{other}' is taken for another door than '{door}'; separate several with semicolons"
