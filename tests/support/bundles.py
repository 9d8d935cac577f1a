"""A small site made from generated writers."""

from dataclasses import dataclass
from pathlib import Path

from edgesig.demo.generated import write_enrolment_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.site.export.bundles import export_folder


@dataclass(frozen=True)
class Site:
    people: Path
    bundle: Path
    key: Path
    kiosk_key: Path


def make_bundle(folder, seeds, method="dtw", door=None, roster=None):
    """Enrols {user: seed} in folder/people, with `roster` as users.csv. Call it again for a newer bundle."""
    people, bundle, key = folder / "people", folder / f"{door or 'site'}.bundle", folder / "site.key"
    write_enrolment_folder(people, seeds)
    if roster:
        (people / "users.csv").write_text(roster, encoding="utf-8")
    export = export_folder(people, bundle, key, shipped_recipe(method), door)
    return Site(people, bundle, key, export.kiosk_key_path)
