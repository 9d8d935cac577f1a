"""From a user's signatures to their template: which to keep, and what to tell whoever enrols them."""

from collections.abc import Mapping
from dataclasses import dataclass

from edgesig.ink.limits import MAX_REFERENCES, MIN_REFERENCES
from edgesig.ink.samples import Ink
from edgesig.matching.building import EnrolmentError, build_template
from edgesig.matching.figures import is_plain_figure
from edgesig.matching.recipe import Recipe
from edgesig.matching.screening import Screening
from edgesig.matching.template import TemplateArrays

__all__ = ["Enrolment", "EnrolmentError", "build_template", "enrol", "usable_references"]


@dataclass(frozen=True)
class Enrolment:
    template: TemplateArrays
    dropped: dict[str, str]  # reference to reason
    advice: list[str]


def enrol(recipe: Recipe, references: Mapping[str, Ink]) -> Enrolment:
    screening = _screened(references)
    advice, kept = screening.advice(), screening.kept
    lacking = [name for name in kept if "pressure" not in references[name].channels]
    if 0 < len(lacking) < len(kept):
        advice.append(
            f"pressure is not used, which is less accurate, as it is missing in {', '.join(lacking)}"
        )
    return Enrolment(build_template(recipe, [references[name] for name in kept]), screening.dropped, advice)


def usable_references(references: Mapping[str, Ink]) -> tuple[list[Ink], dict[str, str]]:
    screening = _screened(references)
    return [references[name] for name in screening.kept], screening.dropped


def _screened(references: Mapping[str, Ink]) -> Screening:
    if len(references) > MAX_REFERENCES:
        raise EnrolmentError(
            f"{len(references)} signatures are over the limit of {MAX_REFERENCES}; keep the newest"
        )
    screening = Screening(references)
    if screening.hands:
        first, second = (", ".join(names) for names in screening.hands)
        raise EnrolmentError(
            f"the signatures look like two people's: {first} against {second}; "
            "keep only this person's present signature, or enrol them afresh"
        )
    if len(screening.kept) < MIN_REFERENCES:
        reasons = "".join(f"; dropped {name}: {reason}" for name, reason in screening.dropped.items())
        raise EnrolmentError(
            f"only {len(screening.kept)} usable of the {MIN_REFERENCES} signatures needed{reasons}; "
            "have the person sign again, as they usually do"
        )
    if is_plain_figure(list(screening.kept.values())):
        raise EnrolmentError(
            "the mark is too simple to protect a door: anyone can draw a line, a circle, loops or the like; "
            "enrol with a written name or the usual signature instead"
        )
    return screening
