"""From a user's signatures to their template: which to keep, and what to tell whoever enrols them."""

from collections.abc import Mapping
from dataclasses import dataclass

from edgesig.ink.limits import MAX_REFERENCES, MIN_REFERENCES
from edgesig.ink.samples import Ink
from edgesig.matching.building import EnrolmentError, build_template
from edgesig.matching.recipe import Recipe
from edgesig.matching.screening import advise, screen
from edgesig.matching.template import Template

__all__ = ["Enrolment", "EnrolmentError", "build_template", "enrol", "usable_references"]


@dataclass(frozen=True)
class Enrolment:
    template: Template
    dropped: dict[str, str]  # reference to reason
    advice: list[str]


def enrol(recipe: Recipe, references: Mapping[str, Ink]) -> Enrolment:
    kept, dropped = usable_references(references)
    advice = advise(kept)
    lacking = [
        name for name, ink in references.items() if name not in dropped and "pressure" not in ink.channels
    ]
    if 0 < len(lacking) < len(kept):
        advice.append(
            f"pressure is not used, which is less accurate, as it is missing in {', '.join(lacking)}"
        )
    return Enrolment(build_template(recipe, kept), dropped, advice)


def usable_references(references: Mapping[str, Ink]) -> tuple[list[Ink], dict[str, str]]:
    if len(references) > MAX_REFERENCES:
        raise EnrolmentError(
            f"{len(references)} signatures are over the limit of {MAX_REFERENCES}; keep the newest"
        )
    dropped = screen(references)
    kept = [ink for name, ink in references.items() if name not in dropped]
    if len(kept) < MIN_REFERENCES:
        reasons = "".join(f"; dropped {name}: {reason}" for name, reason in dropped.items())
        raise EnrolmentError(f"only {len(kept)} usable of the {MIN_REFERENCES} signatures needed{reasons}")
    return kept, dropped
