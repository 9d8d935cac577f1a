"""What the name of a research corpus's file says: whose signature it is, and whether it is genuine."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_MCYT = re.compile(r"(\d{4})([vf])\d+\.fpg", re.IGNORECASE)
_SVC = re.compile(r"(?:U|USER)(\d+)[S_](\d+)\.txt", re.IGNORECASE)
_SUSIG = re.compile(r"(\d+)_(\d|g|f)_\d+\.sig", re.IGNORECASE)
_SIGCOMP = re.compile(r"NFI-(\d{3})\d\d(\d{3})\.hwr", re.IGNORECASE)
_SVC_GENUINE = 20
_PART_OF_CORPUS = re.compile(
    r"(?<![a-z])(genuines?|forg|forged|forgery|forgeries|skilled|session|task)(?![a-z])", re.IGNORECASE
)


class Label(NamedTuple):
    owner: str
    genuine: bool


def corpus_label(file_name: str) -> Label | None:
    if match := _MCYT.fullmatch(file_name):
        return Label(match[1], match[2].lower() == "v")
    if match := _SVC.fullmatch(file_name):
        return Label(f"U{match[1]}", int(match[2]) <= _SVC_GENUINE)
    if match := _SUSIG.fullmatch(file_name):
        return Label(match[1], match[2].lower() != "f")
    if match := _SIGCOMP.fullmatch(file_name):
        return Label(match[2], match[1] == match[2])
    return None


def is_part_of_corpus(folder_name: str, file_names: Sequence[str]) -> bool:
    """False for one person's folder, even with a corpus's files in it and a stranger's or two among them."""
    owners = Counter(label.owner for name in file_names if (label := corpus_label(name)))
    if 2 * owners.total() <= len(file_names):
        return False
    several_owners = sum(count >= 3 for count in owners.values()) >= 2
    return several_owners or bool(_PART_OF_CORPUS.search(folder_name))
