"""A small site made from generated writers."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from edgesig.bundle.keys import load_site_key
from edgesig.bundle.policy import Grant, Part, Policy, grant_name
from edgesig.bundle.reader import OpenBundle
from edgesig.bundle.writer import write_bundle
from edgesig.demo.generated import write_enrolment_folder
from edgesig.names import first_person_id
from edgesig.site.exporting import export_folder
from edgesig.site.templates import ScoringMethod

ODD_NAME = "Zoë O'Neil/<b>; DROP"
SEEDS = {"alice": 1, "bob": 2, ODD_NAME: 3}


@dataclass(frozen=True)
class DemoSite:
    people: Path
    bundle: Path
    key: Path
    kiosk_key: Path


def make_bundle(
    folder: Path,
    seeds: Mapping[str, int],
    method: str = "dtw",
    door: str | None = None,
    roster: str | None = None,
) -> DemoSite:
    """Enrols {user: seed} in folder/people, with `roster` as users.csv and a row for anyone it lacks.

    Call it again for a newer bundle.
    """
    people, bundle, key = folder / "people", folder / f"{door or 'site'}.bundle", folder / "site.key"
    write_enrolment_folder(people, seeds)
    if roster:
        listed = {row[0] for row in csv.reader(roster.splitlines()) if row}
        with (people / "users.csv").open("w", encoding="utf-8", newline="") as stream:
            stream.write(roster)
            csv.writer(stream, lineterminator="\n").writerows([user] for user in seeds if user not in listed)
    export = export_folder(people, bundle, key, ScoringMethod(method), door)
    return DemoSite(people, bundle, key, export.kiosk_key_path)


def amend_bundle(
    site: DemoSite,
    changes: Mapping[str, Mapping[str, Any] | None],
    output: Path | None = None,
    **settings: Any,
) -> Path:
    """Writes the next bundle, with these fields of `Grant` changed, by name. None leaves someone out.

    An `output` that exists is amended in place of the site's bundle.
    """
    key, output = load_site_key(site.key), output or site.bundle
    with OpenBundle(output if output.exists() else site.bundle, key) as bundle:
        grants, parts = {grant.name: grant for grant in bundle.grants()}, list(bundle.parts())
        policy = replace(bundle.policy, settings=replace(bundle.settings, **settings))
    for name, fields in changes.items():
        grant = grants.pop(name, Grant(first_person_id(name), name))
        if fields is not None:
            grants[name] = replace(grant, **fields)
    policy = with_grants(policy, grants.values())
    write_bundle(output, key, policy, bundle.sequence + 1, parts_for(policy, grants.values(), parts))
    return output


def with_grants(policy: Policy, grants: Iterable[Grant]) -> Policy:
    return replace(policy, grants=b"".join(grant_name(each.person, Part.of(each).digest) for each in grants))


def parts_for(policy: Policy, grants: Iterable[Grant], others: Iterable[Part]) -> Iterator[Part]:
    """The grants, and of `others` the recipe and their templates."""
    needed: set[bytes | None] = {policy.recipe}
    for grant in grants:
        needed.add(grant.template)
        yield Part.of(grant)
    yield from (part for part in others if part.digest in needed)
