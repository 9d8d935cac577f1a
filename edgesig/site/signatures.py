"""Whose signature files are whose, by their content: a leaver's stay a leaver's under any name."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from edgesig.formats.folders import WriterFiles, scan_readable
from edgesig.formats.reading import FormatError, read_limited
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.site.access import Access, read_access
from edgesig.site.register import Register
from edgesig.site.settings import is_site

ENROLMENT_PREFIX = "files-"  # a bundle of format 1 names its enrolments otherwise
MIN_SHARED = 2  # one file in common may be a form that is in every folder, and enrols nobody


@dataclass(frozen=True)
class Signatures:
    user: str
    digests: dict[Path, str]

    @classmethod
    def of(cls, writer: WriterFiles) -> Self:
        return cls(writer.name, {path: file_digest(path) for path in writer.genuine[: 10 * MAX_REFERENCES]})

    @property
    def enrolment(self) -> str:
        """Independent of the files' names, the recipe and the key, so that learnt ink outlasts those."""
        return ENROLMENT_PREFIX + _short_digest(" ".join(sorted(self.digests.values())).encode())

    def only(self, paths: Collection[Path]) -> Self:
        return type(self)(self.user, {path: self.digests[path] for path in self.digests if path in paths})


def file_digest(path: Path) -> str:
    """By content: copying and restoring change a file's dates and line endings, and an edit may not."""
    try:
        return _short_digest(read_limited(path).replace(b"\r\n", b"\n"))
    except (FormatError, OSError):
        return ""  # enrolling reports it


def read_folder(
    folder: Path, register: Register, accept: bool = False, door: str | None = None
) -> tuple[Access, dict[str, Signatures]]:
    """`read_access`, and what only the files can tell. It adds the leavers' signatures to those barred."""
    writers, faults = scan_readable(folder, is_site(folder))
    signatures = {writer.name: Signatures.of(writer) for writer in writers}
    access = read_access(folder, register, others=signatures, accept=accept, door=door)
    for fault in faults:
        access.refuse(fault)
    for name, person in access.people.items():
        own = signatures.get(name)
        if person.enrolled and own is None and person.badges:
            access.refuse(f"{name}: their folder cannot be read as one person's signatures", name)
        person.enrolment = own.enrolment if own and (own.digests or not person.pin) else None
        if (known := register.people.get(name)) and known.faulty == person.enrolment and known.fault:
            access.refuse(known.fault, name)
            person.enrolment = known.enrolment
    bar_signatures(register, access.leavers - register.leavers, signatures)
    withhold_copies(access, register, signatures)
    return access, signatures


def bar_signatures(register: Register, leavers: Collection[str], signatures: dict[str, Signatures]) -> None:
    """As they leave, since later files may be a namesake's; not those of someone who stays."""
    gone = register.leavers.union(leavers)
    staying = {d for name, known in register.people.items() if name not in gone for d in known.signatures}
    for name in leavers:
        published = register.people[name].signatures if name in register.people else []
        present = {*signatures[name].digests.values()} if name in signatures else set()
        own = {*published, *(present - staying if published else present)} - {""}
        register.barred |= {digest: name for digest in own if digest not in register.barred}


def withhold_copies(access: Access, register: Register, signatures: dict[str, Signatures]) -> None:
    for name, own in signatures.items():
        person = access.people[name]
        if person.left or person.withheld or register.barred.keys().isdisjoint(own.digests.values()):
            continue
        shared = Counter(register.barred[d] for d in {*own.digests.values()} if d in register.barred)
        if _is_readmitted(register, own, person.badges):
            del shared[name], shared[""]
        if shared[name]:
            access.refuse(
                f"{name}: has signatures of the {name} who left, and is kept out until enrolled anew",
                name,
                withhold=True,
                hint="use `enroll --replace` or, if they are back, `revoke --lift --same-person --site`",
            )
        elif shared.total() >= MIN_SHARED:
            whose = shared.most_common(1)[0][0]
            owner = f"{whose}, who left" if whose else "someone who was erased"
            access.refuse(
                f"{name}: has the signatures of {owner}, and is kept out until enrolled anew",
                name,
                withhold=True,
                hint="delete the folder, or use `enroll --replace`",
            )


def _is_readmitted(register: Register, own: Signatures, badges: Collection[str]) -> bool:
    """Another badge or another signature may be a namesake's."""
    return (
        (readmission := register.readmitted.get(own.user)) is not None
        and readmission.signatures.issuperset(own.digests.values())
        and (readmission.badges is None or readmission.badges.issuperset(badges))
    )


def _short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
