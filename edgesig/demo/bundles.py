"""A small site made from generated writers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from edgesig.bundle.contents import Person
from edgesig.bundle.keys import load_site_key
from edgesig.bundle.reader import Bundle
from edgesig.bundle.writer import write_bundle
from edgesig.demo.generated import write_enrolment_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.site.export.bundles import export_folder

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
    """Enrols {user: seed} in folder/people, with `roster` as users.csv. Call it again for a newer bundle."""
    people, bundle, key = folder / "people", folder / f"{door or 'site'}.bundle", folder / "site.key"
    write_enrolment_folder(people, seeds)
    if roster:
        (people / "users.csv").write_text(roster, encoding="utf-8")
    export = export_folder(people, bundle, key, shipped_recipe(method), door)
    return DemoSite(people, bundle, key, export.kiosk_key_path)


def amend_bundle(
    site: DemoSite,
    changes: Mapping[str, Mapping[str, Any] | None],
    output: Path | None = None,
    **settings: Any,
) -> Path:
    """Writes the next bundle, with these fields of `Person` changed, by name. None leaves someone out.

    An `output` that exists is amended in place of the site's bundle.
    """
    key, output = load_site_key(site.key), output or site.bundle
    with Bundle(output if output.exists() else site.bundle, key) as bundle:
        people = {person.name: person for person in bundle.people()}
    for name, fields in changes.items():
        person = people.pop(name, Person(name))
        if fields is not None:
            people[name] = replace(person, **fields)
    site_settings = replace(bundle.settings, **settings)
    write_bundle(output, key, bundle.recipe, people.values(), bundle.sequence + 1, bundle.door, site_settings)
    return output
