"""Everyone's template, made once however many bundles need it, and only if no earlier bundle has it."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from edgesig.bundle.contents import Person
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.layout import Cipher
from edgesig.bundle.pins import Pin
from edgesig.bundle.reader import Bundle, BundleError
from edgesig.errors import EdgesigError
from edgesig.matching.recipe import Recipe
from edgesig.site.export.users import Enrolled, enrol_user, method_digest, source_digest
from edgesig.site.export.workers import map_on_cores
from edgesig.site.grants import Grants
from edgesig.site.results import Tell
from edgesig.site.signatures import Signatures

PROGRESS_STEP = 100


class Templates:
    """They wait in a nameless file under a throwaway key, so that memory does not grow with the site."""

    def __init__(self, recipe: Recipe, key: SiteKey, earlier: Iterable[Path]) -> None:
        self.recipe, self.method = recipe, method_digest(recipe)
        self.notes: dict[str, dict[str, Any]] = {}  # of everyone who has a template
        self.enrolled: list[str] = []  # the others' came from an earlier bundle
        self._key, self._earlier = key, list(earlier)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._cipher = Cipher(os.urandom(32), b"")
        self._places: dict[str, tuple[int, int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def prepare(self, people: Iterable[Signatures], tell: Tell) -> dict[str, str]:
        """Tells why each of those who have no template has none."""
        changed, faults = list(self._reuse(people)), {}
        outcomes = map_on_cores(partial(enrol_user, self.recipe, self.method), changed)
        for number, (own, outcome) in enumerate(zip(changed, outcomes, strict=True), start=1):
            if number == 1 or number % PROGRESS_STEP == 0:
                tell(f"enrolling {number} of {len(changed)}")
            if isinstance(outcome, EdgesigError):
                faults[own.user] = str(outcome)
            else:
                self._keep(own.user, outcome)
                self.enrolled.append(own.user)
        return faults

    def remarks(self, users: Iterable[str]) -> Iterator[str]:
        for user in users:
            notes = self.notes.get(user, {"dropped": {}, "advice": []})
            yield from (f"{user}: dropped {file}: {reason}" for file, reason in notes["dropped"].items())
            yield from (f"{user}: {advice}" for advice in notes["advice"])

    def packed(self, user: str) -> bytes:
        start, size = self._places[user]
        self._spool.seek(start)
        return self._cipher.unseal(self._spool.read(size), b"")

    def people(self, grants: Grants, pins: Mapping[str, Pin]) -> Iterator[Person]:
        """What a bundle with these grants holds."""
        for user, grant in grants.items():
            yield Person(
                user,
                self.packed(user) if grant.enrolment else b"",
                grant.badges,
                self.notes[user] if grant.enrolment else {},
                enrolment=grant.enrolment or "",
                valid_from=grant.period.start,
                valid_until=grant.period.end,
                pin=pins[user] if grant.pin else None,
            )

    def _reuse(self, people: Iterable[Signatures]) -> Iterator[Signatures]:
        """Gives those who must be enrolled. That also mends a damaged record or bundle."""
        with ExitStack() as opened:
            bundles = []
            for path in self._earlier:
                with suppress(BundleError):
                    bundles.append(opened.enter_context(Bundle(path, self._key)))
            for own in people:
                source = source_digest(own, self.method) if bundles else None
                for bundle in bundles:
                    with suppress(BundleError):
                        if (person := bundle.find(own.user)) and person.notes.get("source") == source:
                            self._keep(own.user, Enrolled(person.packed_template, person.notes))
                            break
                else:
                    yield own

    def _keep(self, user: str, enrolled: Enrolled) -> None:
        sealed = self._cipher.seal(enrolled.packed_template, b"")
        self._places[user] = self._spool.seek(0, os.SEEK_END), len(sealed)
        self._spool.write(sealed)
        self.notes[user] = enrolled.notes
