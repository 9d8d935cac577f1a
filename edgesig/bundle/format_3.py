"""Reads today's format: a signed manifest, and then a frame for each part."""

from collections.abc import Collection, Iterator

from edgesig.bundle import layout
from edgesig.bundle.file import BundleFile, require
from edgesig.bundle.policy import Part, decoded, digest_of
from edgesig.bundle.writer import part_chunks


class Format3:
    """A part's place is the offset of its frame."""

    def __init__(self, file: BundleFile) -> None:
        self._file = file
        signature = file.read(layout.HEADER.size, layout.SIGNATURE_BYTES)
        sealed, self._parts_start = self._frame(layout.HEADER.size + layout.SIGNATURE_BYTES)
        file.check_signature(signature, sealed)
        manifest = decoded(file.unseal(sealed, layout.MANIFEST), layout.Manifest)
        self.sequence, self.made, self.policy = manifest.sequence, manifest.made, manifest.policy
        self.door, self.settings = self.policy.door, self.policy.settings

    def parts(self) -> Iterator[tuple[int, Part]]:
        """Checks every byte, and gives each part with its place."""
        place, chain = self._parts_start, b""
        sealed, following = self._frame(place)
        while sealed:
            part = self._part(sealed)
            chain = layout.digest(chain + part.digest)
            yield place, part
            place = following
            sealed, following = self._frame(place)
        sealed, end = self._frame(following)
        require(end == self._file.size and self._file.unseal(sealed, layout.END) == chain)

    def parts_at(self, place: int) -> list[Part]:
        return [self._part(self._frame(place)[0])]

    def chunks_without(self, digests: Collection[bytes]) -> Iterator[bytes]:
        """The file without these parts. Its signature still holds."""
        yield self._file.header + self._file.read(layout.HEADER.size, self._parts_start - layout.HEADER.size)
        yield from part_chunks(self._file.cipher, (p for _, p in self.parts() if p.digest not in digests))

    def _frame(self, offset: int) -> tuple[bytes, int]:
        """Its content, and the offset of the next."""
        (size,) = layout.LENGTH.unpack(self._file.read(offset, layout.LENGTH.size))
        start = offset + layout.LENGTH.size
        return self._file.read(start, size), start + size

    def _part(self, sealed: bytes) -> Part:
        content = self._file.unseal(sealed, layout.PART)
        return Part(digest_of(content), content)
