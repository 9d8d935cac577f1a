"""Brings every door of a site into line with its enrolment folder."""

from collections.abc import Collection, Mapping
from pathlib import Path

import click

from edgesig.cli.admin import install_bundle
from edgesig.cli.output import printable
from edgesig.errors import EdgesigError
from edgesig.formats.folders import user_folders
from edgesig.formats.recipes import choose_recipe
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.matching.recipe import METHODS, Recipe
from edgesig.protocol.client import Caller
from edgesig.protocol.varlink import Parameters, VarlinkError
from edgesig.site.doors import Answers, Doors
from edgesig.site.export.bundles import export_folder
from edgesig.site.export.keys import kiosk_key_path
from edgesig.site.leavers import LEAVERS_NAME, read_leavers
from edgesig.site.settings import Site
from edgesig.site.staff import note_leavers, published_bundles


class Publication:
    """Someone who is revoked at any door, or in the folder, ends up revoked at all of them and in the folder.

    So a lost kiosk is mended from the folder, and a folder from an old backup is mended from the kiosks.
    """

    def __init__(self, site: Site, key_path: Path) -> None:
        self.site, self.key_path = site, key_path
        self.doors = Doors.of([], None, site)
        self.recipe = _recipe_of(site)
        self.faults: dict[str, str] = {}
        self._told: set[str] = set()

    def run(self) -> Answers:
        statuses = self._kept(self.doors.ask(lambda admin, _: admin.call("Status")))
        if not self.key_path.exists() and any(status["bundle"] for status in statuses.values()):
            raise EdgesigError(
                f"{self.key_path}: no such key, but the doors are in service; give the site's key with "
                "--key, or make a new one, which every kiosk will need, with `edgesig export`"
            )
        revoked = {door: set(status["revoked"]) for door, status in statuses.items()}
        self._learn(revoked, "revoked")
        installed = self._deliver(revoked)
        # A door knows the erased only by a hash, and so names them only when it meets them in a bundle.
        if self._learn({door: result["erased"] for door, result in installed.items()}, "erased"):
            installed = self._deliver(revoked)
        return Answers(installed, self.faults)

    def _learn(self, found: Mapping[str, Collection[str]], how: str) -> bool:
        """Only names with signatures: a door may also list a badge, which can pass to someone else."""
        folder, leavers = self.site.folder, read_leavers(self.site.folder)
        new = {name: door for door in found for name in found[door] if name not in leavers}
        new = {name: door for name, door in new.items() if user_folders(folder, name)}
        note_leavers(folder, leavers | new.keys(), self.key_path)
        for name, door in new.items():
            self._tell(
                f"{name}: was {how} at {door}, so is now in {LEAVERS_NAME} and shut out everywhere; "
                "`revoke --lift --site` admits them again, and `forget` erases them"
            )
        return bool(new)

    def _deliver(self, revoked: dict[str, set[str]]) -> dict[str, Parameters]:
        """Revocations go first, so that a fault in the export cannot hold them up."""
        leavers = read_leavers(self.site.folder)

        def revoke(admin: Caller, door: str) -> Parameters:
            return {name: admin.call("Revoke", user=name) for name in sorted(leavers - revoked[door])}

        self._kept(self._sound([door for door in revoked if leavers - revoked[door]]).ask(revoke))
        self._export()
        return self._kept(self._sound(revoked).ask(self._install))

    def _export(self) -> None:
        for path in {*published_bundles(self.site.folder)} - {*map(self.site.bundle_of, self.site.doors)}:
            path.unlink()  # of a door that is gone
        for door in self.site.doors:
            try:
                output = self.site.bundle_of(door)
                export_folder(self.site.folder, output, self.key_path, self.recipe, door, self._tell)
            except EdgesigError as error:
                self.faults[door] = "; ".join(filter(None, [self.faults.get(door), str(error)]))

    def _install(self, admin: Caller, door: str) -> Parameters:
        path = self.site.bundle_of(door)
        try:
            with path.open("rb") as stream:
                return install_bundle(admin, stream, path.name)
        except VarlinkError as error:
            cause = str(error).removeprefix(f"{path.name}: ")
            if not cause.startswith(("wrong key", "there is no key")):
                raise
            raise EdgesigError(
                f"{cause.partition(';')[0]}; if {self.site.doors[door]} is this door, run `edgesig setup` "
                f"there with {kiosk_key_path(self.key_path, door)} and {path}"
            ) from None

    def _sound(self, doors: Collection[str]) -> Doors:
        return self.doors.only({*doors} - self.faults.keys())

    def _kept(self, answers: Answers) -> dict[str, Parameters]:
        self.faults |= answers.faults
        return answers.data

    def _tell(self, line: str) -> None:
        """Once, though every door's export may say it."""
        if line not in self._told:
            self._told.add(line)
            click.echo(printable(line), err=True)


def _recipe_of(site: Site) -> Recipe:
    for name, given, known in ("method", site.method, METHODS), ("security", site.security, SECURITY_LEVELS):
        if given is not None and given not in known:
            raise EdgesigError(f"{site.path}: {name} must be one of {', '.join(known)}")
    recipe = choose_recipe(site.method, site.folder / site.recipe if site.recipe else None)
    return recipe.with_security(site.security) if site.security else recipe
