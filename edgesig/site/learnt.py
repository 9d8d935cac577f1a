"""What the doors have learnt of one person, in `learnt/` in their folder. It is never enrolled."""

import shutil
from pathlib import Path

import msgspec

from edgesig.formats.folders import user_folders
from edgesig.private import private_folder, write_private
from edgesig.protocol.admin import InkState, KeptInk, Unlearn

LEARNT = "learnt"
FILE = "learnt.json"
MAX_HISTORY = 200  # changes remembered, most of them without their ink


class LearntInk(msgspec.Struct, omit_defaults=True):
    id: str  # the attempt
    time: float
    door: str | None  # None: signed before staff
    vouched: bool = False
    undone: bool = False
    ink: bytes | None = None  # None once it is undone, or newer ones have replaced it


class Learnt(msgspec.Struct):
    enrolment: str
    inks: list[LearntInk] = []  # oldest first

    def undo(self, span: Unlearn) -> list[str]:
        chosen = [
            each
            for each in self.inks
            if not each.undone
            and (span.since is None or each.time >= span.since)
            and (span.until is None or each.time < span.until)
            and (span.attempts is None or each.id in span.attempts)
        ]
        for each in chosen:
            each.undone, each.ink = True, None
        return [each.id for each in chosen]

    def in_use(self, user: str) -> list[KeptInk]:
        return [
            KeptInk(each.id, user, self.enrolment, each.time, InkState.LEARNT, each.vouched, True, each.ink)
            for each in self.inks
            if each.ink
        ]


def learnt_folders(folder: Path) -> list[Path]:
    """The folders of those who have any."""
    return [path.parents[1] for path in folder.glob(f"[!.]*/{LEARNT}/{FILE}")]


def load_learnt(own_folder: Path, enrolment: str | None = None) -> Learnt:
    """Empty if it belongs to another enrolment. A damaged file counts as none; the doors refill it."""
    try:
        learnt = msgspec.json.decode((own_folder / LEARNT / FILE).read_bytes(), type=Learnt)
        return learnt if enrolment in (None, learnt.enrolment) else Learnt(enrolment or "")
    except (FileNotFoundError, ValueError, msgspec.DecodeError):
        return Learnt(enrolment or "")


def save_learnt(own_folder: Path, learnt: Learnt) -> None:
    path, content = (
        own_folder / LEARNT / FILE,
        msgspec.json.encode(Learnt(learnt.enrolment, learnt.inks[-MAX_HISTORY:])),
    )
    if not learnt.inks:
        remove_learnt(own_folder)
    elif not path.exists() or path.read_bytes() != content:
        write_private(private_folder(path.parent) / FILE, content)


def remove_learnt(own_folder: Path) -> None:
    if (own_folder / LEARNT / FILE).exists():
        shutil.rmtree(own_folder / LEARNT)


def read_learnt(folder: Path, user: str) -> list[LearntInk]:
    """As last collected, oldest first."""
    return [each for own in user_folders(folder, user) for each in load_learnt(own).inks]
