"""Reads formats 1 and 2, which held a record for each person, as a policy and its parts.

After the header come the sealed records, the sealed manifest, each record's SHA-256, the sealed directory and
a footer. The directory holds each record's length, which is 0 once it is erased, and then an index of names.
"""

import json
import struct
import zlib
from array import array
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import msgspec

from edgesig.bundle import layout
from edgesig.bundle.file import BundleFile, require
from edgesig.bundle.pins import Pin
from edgesig.bundle.policy import Grant, Part, Policy, RecipePart, SiteSettings, TemplatePart, grant_name
from edgesig.bundle.schedule import Schedule
from edgesig.names import first_person_id

FOOTER = struct.Struct("<III64s")  # bytes of the manifest, the digests and the directory; signature
INDEX_ENTRY = struct.Struct("<QI")  # the start of a name's or badge's SHA-256, and its record's number
DIGEST_BYTES = 32
RECIPE_PLACE = -1


class Format2:
    """A part's place is the number of its record."""

    def __init__(self, file: BundleFile) -> None:
        self._file = file
        footer_start = file.size - FOOTER.size
        *sizes, self._signature = FOOTER.unpack(file.read(footer_start, FOOTER.size))
        start = footer_start - sum(sizes)
        self._manifest = file.read(start, sizes[0])
        self._digests = file.read(start + sizes[0], sizes[1])
        file.check_signature(self._signature, self._manifest, self._digests)

        directory = file.unseal(file.read(footer_start - sizes[2], sizes[2]), b"directory")
        index_start = len(self._digests) // DIGEST_BYTES * layout.LENGTH.size
        self._index = directory[index_start:]
        require(len(directory) >= index_start and len(self._index) % INDEX_ENTRY.size == 0)
        self._lengths = array("L", (size for (size,) in layout.LENGTH.iter_unpack(directory[:index_start])))
        self._offsets = array("Q", accumulate(self._lengths, initial=layout.HEADER.size))
        require(self._offsets[-1] == start)

        fields, network = _split(zlib.decompress(file.unseal(self._manifest, b"manifest")))
        self.sequence: int = fields["sequence"]
        self.door: str | None = fields["door"]
        self.made: float = fields.get("made", self.sequence / 1000)  # format 1's sequence was the date
        self.settings = msgspec.convert(fields.get("settings", {}), SiteSettings)
        self._recipe = Part.of(RecipePart(fields["recipe"], network))

    @cached_property
    def policy(self) -> Policy:
        names = bytearray()
        for number in self._numbers():
            grant, _ = self._person(number)
            names += grant_name(grant.person, Part.of(grant).digest)
        return Policy(self.door, bytes(names), self._recipe.digest, self.settings)

    def parts(self) -> Iterator[tuple[int, Part]]:
        yield RECIPE_PLACE, self._recipe
        for number in self._numbers():
            yield from ((number, part) for part in self.parts_at(number))

    def parts_at(self, place: int) -> list[Part]:
        if place == RECIPE_PLACE:
            return [self._recipe]
        grant, template = self._person(place)
        return [Part.of(grant), template] if template else [Part.of(grant)]

    def chunks_without(self, digests: Collection[bytes]) -> Iterator[bytes]:
        yield self._file.header
        kept = set()
        for number in self._numbers():
            if self.parts_at(number)[0].digest not in digests:
                kept.add(number)
                yield self._sealed_record(number)
        lengths = (layout.LENGTH.pack(size * (number in kept)) for number, size in enumerate(self._lengths))
        index = (INDEX_ENTRY.pack(*each) for each in INDEX_ENTRY.iter_unpack(self._index) if each[1] in kept)
        tail = (
            self._manifest,
            self._digests,
            self._file.cipher.seal(b"".join([*lengths, *index]), b"directory"),
        )
        yield b"".join(tail) + FOOTER.pack(*map(len, tail), self._signature)

    def _numbers(self) -> Iterator[int]:
        return (number for number, size in enumerate(self._lengths) if size)

    def _person(self, number: int) -> tuple[Grant, Part | None]:
        fields, packed = _split(self._file.unseal(self._sealed_record(number), b"record"))
        template = Part.of(TemplatePart(packed)) if packed else None
        grant = Grant(
            first_person_id(fields["name"]),
            fields["name"],
            tuple(fields["badges"]),
            Schedule(fields.get("valid_from"), fields.get("valid_until")),
            (fields.get("enrolment") or layout.digest(packed)[:16].hex()) if packed else None,
            template.digest if template else None,
            msgspec.convert(fields.get("pin"), Pin | None),
        )
        return grant, template

    def _sealed_record(self, number: int) -> bytes:
        sealed = self._file.read(self._offsets[number], self._lengths[number])
        require(layout.digest(sealed) == self._digests[number * DIGEST_BYTES : (number + 1) * DIGEST_BYTES])
        return sealed


def _split(plain: bytes) -> tuple[dict[str, Any], bytes]:
    """A length, so many bytes of JSON, and the rest."""
    end = layout.LENGTH.size + layout.LENGTH.unpack_from(plain)[0]
    return json.loads(plain[layout.LENGTH.size : end]), plain[end:]
