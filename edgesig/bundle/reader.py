"""Opens a bundle of any released format. Its parts are read only when they are asked for."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from edgesig.bundle import layout
from edgesig.bundle.errors import BundleError
from edgesig.bundle.file import BundleFile
from edgesig.bundle.format_2 import Format2
from edgesig.bundle.format_3 import Format3
from edgesig.bundle.keys import KioskKey
from edgesig.bundle.policy import Grant, Part, Policy, find_grant, grant_in, named_grants
from edgesig.private import private_file

if TYPE_CHECKING:
    from edgesig.matching.recipe import Recipe
    from edgesig.matching.template import TemplateArrays

__all__ = ["BundleError", "OpenBundle", "erase_users", "is_bundle"]


class OpenBundle:
    """Holds the file open, so it goes on serving after `path` is replaced."""

    def __init__(self, path: Path, key: KioskKey) -> None:
        self.path = path
        with self._reporting(), ExitStack() as on_failure:
            self._file = file = on_failure.enter_context(closing(BundleFile(path, key)))
            self._format = Format3(file) if file.version == layout.VERSION else Format2(file)
            on_failure.pop_all()
        self.version: int = file.version
        self.sequence, self.made = self._format.sequence, self._format.made
        self.door, self.settings = self._format.door, self._format.settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    @property
    def policy(self) -> Policy:
        with self._reporting():
            return self._format.policy

    @property
    def builder(self) -> str:
        return self.policy.builder

    @cached_property
    def recipe(self) -> "Recipe":
        from edgesig.bundle.contents import recipe_in

        content = self.part(self.policy.recipe)
        with self._reporting():
            return recipe_in(content)

    def parts(self) -> Iterator[Part]:
        """All that the file holds, in fixed memory. Only the policy tells which of them count."""
        with self._reporting():
            yield from (part for _, part in self._format.parts())

    def holds(self, digest: bytes) -> bool:
        return digest in self._places

    def part(self, digest: bytes) -> bytes:
        place = self._places.get(digest)
        with self._reporting():
            for part in [] if place is None else self._format.parts_at(place):
                if part.digest == digest:
                    return part.content
            raise BundleError("a template or the recipe is missing from the bundle; export it again")

    def grants(self) -> Iterator[Grant]:
        """Without those whom the policy names but the file lacks."""
        for person, digest in named_grants(self.policy.grants):
            if self.holds(digest):
                content = self.part(digest)
                with self._reporting():
                    yield grant_in(content, person)

    def authenticate(self) -> None:
        """Checks the bytes that opening did not."""
        for _ in self.grants():
            pass
        self.part(self.policy.recipe)

    def find(self, claim: str) -> Grant | None:
        return find_grant(claim, self.grants())

    def template(self, claim: str) -> "TemplateArrays":
        from edgesig.bundle.contents import template_in

        grant = self.find(claim)
        if grant is None:
            raise BundleError(f"{self.path}: that user is not enrolled")  # no name: this reaches system logs
        if grant.template is None:
            raise BundleError(f"{self.path}: that user has a PIN and no signatures")
        return template_in(self.part(grant.template))

    def digests_of(self, claims: Collection[str]) -> set[bytes]:
        """The parts that only these people use. A claim may also be an id."""
        people = {grant.person for claim in claims if (grant := self.find(claim))}
        theirs = {digest for person, digest in named_grants(self.policy.grants) if person in people}
        theirs |= {grant.template for grant in self.grants() if grant.template and grant.person in people}
        return theirs - {grant.template for grant in self.grants() if grant.person not in people}

    def copy_without(self, digests: Collection[bytes], stream: BinaryIO) -> None:
        with self._reporting():
            stream.writelines(self._format.chunks_without(digests))

    @cached_property
    def _places(self) -> dict[bytes, int]:
        with self._reporting():
            return {part.digest: place for place, part in self._format.parts()}

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Puts the file's name before any fault."""
        try:
            yield
        except OSError as error:
            raise BundleError(f"{self.path}: {error.strerror or error}") from None
        except BundleError as error:
            raise BundleError(f"{self.path}: {error}", error.code) from None


def erase_users(path: Path, key: KioskKey, claims: Collection[str]) -> bool:
    """Rewrites the bundle without their grants and templates. False if none was in it."""
    with OpenBundle(path, key) as bundle:
        if not (digests := bundle.digests_of(claims)):
            return False
        with private_file(path) as stream:
            bundle.copy_without(digests, stream)
            bundle.close()  # Windows replaces no open file
    return True


def is_bundle(path: Path) -> bool:
    """Whether the file claims to be one, under whatever key."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(layout.MAGIC)) == layout.MAGIC
