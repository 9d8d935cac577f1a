"""Builds each enrolment's template once, and keeps it in the database, sealed under KEY."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from cryptography.exceptions import InvalidTag

import edgesig
import firmware_io
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import Part, TemplatePart
from edgesig.errors import EdgesigError
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.site.database import Site
from edgesig.site.importing.signatures import Files, file_digest
from edgesig.site.keys import parts_cipher
from edgesig.site.model import BuiltTemplate, Scoring, template_key
from edgesig.site.results import Tell
from edgesig.site.settings import SITE_NAME, SiteToml
from edgesig.site.workers import map_on_cores

if TYPE_CHECKING:
    from edgesig.matching.recipe import Recipe

BATCH = 100  # templates in one transaction, and between two lines of progress
_SCORING_PACKAGES = ("formats", "ink", "library", "matching")
_CODE = (".py", ".so", ".pyd", ".toml", ".json", ".onnx")


@dataclass(frozen=True)
class ScoringMethod:
    """How signatures are compared. The scorer is loaded only if something has to be built."""

    name: str | None = None
    recipe_path: Path | None = None
    security: str | None = None

    @classmethod
    def of(cls, folder: Path, settings: SiteToml) -> "ScoringMethod":
        return cls(settings.method, folder / settings.recipe if settings.recipe else None, settings.security)

    @cached_property
    def recipe(self) -> "Recipe":
        from edgesig.formats.recipes import choose_recipe
        from edgesig.matching.recipe import METHODS

        if self.name not in (None, *METHODS):
            raise EdgesigError(f"{SITE_NAME}: method must be one of {', '.join(METHODS)}")
        recipe = choose_recipe(self.name, self.recipe_path)
        return recipe.with_security(self.security) if self.security else recipe

    def builder(self, key: SiteKey) -> str:
        """Stands for all that a template depends on, but the person's files."""
        own = [self.recipe_path, self.recipe_path.with_suffix(".onnx")] if self.recipe_path else []
        contents = [path.read_bytes() for path in own if path.is_file()]
        parts = [key.fingerprint, self.name, bool(own), code_digest(), *map(_digest, contents)]
        return _digest(ascii(parts).encode())


@cache
def code_digest() -> str:
    """Of the scorer and the shipped recipes."""
    folders = [Path(edgesig.__path__[0], name) for name in _SCORING_PACKAGES]
    folders += [Path(firmware_io.__path__[0]), Path(str(files("edgesig.models")))]
    paths = [Path(inner, name) for top in folders for inner, _, names in os.walk(top) for name in names]
    code = [_digest(path.read_bytes()) for path in sorted(paths, key=str) if path.suffix in _CODE]
    return _digest(" ".join(code).encode())


class Parts:
    """Templates and recipes, by their digests."""

    def __init__(self, site: Site, key: SiteKey) -> None:
        self.site, self._cipher = site, parts_cipher(key)

    def store(self, part: Part) -> bytes:
        sealed = self._cipher.seal(part.content, part.digest)
        self.site.db.execute("REPLACE INTO parts VALUES (?, ?)", (part.digest, sealed))
        return part.digest

    def get(self, digest: bytes) -> Part:
        with self.site.reading():
            found = self.site.db.execute("SELECT sealed FROM parts WHERE digest = ?", (digest,)).fetchone()
        try:
            return Part(digest, self._cipher.unseal(found[0], digest))
        except (TypeError, InvalidTag):
            with self.site.transaction():
                self._forget(digest)
            raise EdgesigError(f"{self.site.path}: a template is missing or damaged; publish again") from None

    def _forget(self, digest: bytes) -> None:
        """So that the next `publish` builds it again."""
        for key, built in list(self.site.templates.items()):
            if built.digest == digest:
                self.site.templates.remove(key)
        if (scoring := self.site.state.scoring) and scoring.recipe == digest:
            self.site.update_state(scoring=None)

    def keep_template(self, builder: str, enrolment: str, content: TemplatePart | str) -> None:
        """`content` is the template, or why there is none."""
        from edgesig.matching.screening import TOO_VARIABLE

        if isinstance(content, str):
            built = BuiltTemplate(fault=content)
        else:
            digest, remarks = self.store(Part.of(content)), content.remarks
            built = BuiltTemplate(digest, remarks=remarks, is_too_variable=TOO_VARIABLE in remarks)
        self.site.templates.put(template_key(builder, enrolment), built)

    def scoring(self, method: ScoringMethod, builder: str) -> Scoring:
        present = self.site.state.scoring
        if present and (present.builder, present.security) == (builder, method.security):
            return present
        from edgesig.bundle.contents import recipe_part

        return Scoring(self.store(Part.of(recipe_part(method.recipe))), builder, method.security)


def build_templates(
    parts: Parts, method: ScoringMethod, builder: str, wanted: Mapping[str, Files], tell: Tell
) -> None:
    """`wanted` gives the files of each enrolment. No transaction is held while they are built."""
    site, enrolments = parts.site, list(wanted)
    outcomes = map_on_cores(partial(_enrol, site.folder, method.recipe), list(wanted.values()))
    for start in range(0, len(enrolments), BATCH):
        tell(f"enrolling {start + 1} of {len(enrolments)}")
        built = [(enrolment, next(outcomes)) for enrolment in enrolments[start : start + BATCH]]
        with site.transaction():
            for enrolment, content in built:
                parts.keep_template(builder, enrolment, content)


def drop_templates(site: Site, enrolments: Collection[str], keep: Collection[str] = ()) -> None:
    """Drops those of `enrolments`, under any builder, but for the keys in `keep`."""
    unused = [key for key in site.templates if key.partition(" ")[2] in enrolments and key not in keep]
    digests = {site.templates[key].digest for key in unused}
    for key in unused:
        site.templates.remove(key)
    for digest in digests - {built.digest for built in site.templates.each()} if unused else ():
        site.db.execute("DELETE FROM parts WHERE digest = ?", (digest,))


def template_in(part: Part) -> TemplatePart:
    return msgspec.msgpack.decode(part.content, type=TemplatePart)


def _enrol(folder: Path, recipe: "Recipe", own: Files) -> TemplatePart | str:
    from edgesig.bundle.contents import pack_template
    from edgesig.formats.signatures import read_signature
    from edgesig.matching.enrolment import enrol

    if len(own) > MAX_REFERENCES:  # before reading them all
        return f"{len(own)} files; keep the newest {MAX_REFERENCES} or fewer"
    try:
        inks = {label: read_signature(folder / path) for path, label in _labels(own)}
        if any(file_digest(folder / path) != digest for path, digest in own.items()):
            return "their files changed while they were being read"
        enrolment = enrol(recipe, inks)
    except EdgesigError as error:
        return str(error)
    dropped = [f"dropped {file}: {reason}" for file, reason in enrolment.dropped.items()]
    return TemplatePart(pack_template(enrolment.template), (*dropped, *enrolment.advice))


def _labels(own: Files) -> Iterator[tuple[str, str]]:
    """A file's name is unique, unless the person's folder exists in two Unicode forms."""
    names = [path.rpartition("/")[2] for path in own]
    return ((path, name if names.count(name) == 1 else path) for path, name in zip(own, names, strict=True))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
