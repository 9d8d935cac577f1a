"""`edgesig.evaluate`: one or more matchers on the same trials, and the forms that the result takes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from edgesig.errors import EdgesigError
from edgesig.formats.recipes import DEFAULT_METHOD, choose_recipe
from edgesig.matching.recipe import METHODS, Recipe
from edgesig.training.corpus import read_corpus
from edgesig.training.evaluation.assessment import Assessment, assess, assess_own
from edgesig.training.evaluation.outcomes import OwnMatcher
from edgesig.training.evaluation.protocol import Protocol
from edgesig.training.evaluation.score_file import write_scores
from edgesig.training.evaluation.summary import remarks, table_of

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Report:
    """Printing it gives the table of `edgesig evaluate`."""

    folder: Path
    columns: Mapping[str, Assessment]  # by the matcher's name

    def summary(self) -> dict[str, Any]:
        """What `--json` prints: the first matcher's figures and, with several, each one's in `comparison`."""
        summaries = {name: each.summary() for name, each in self.columns.items()}
        first = next(iter(summaries.values()))
        return first | {"comparison": summaries} if len(summaries) > 1 else first

    def write_scores(self, path: FilePath) -> None:
        write_scores(self.columns, Path(path))

    def write_html(self, path: FilePath) -> None:
        from edgesig.training.reports.pages import write_evaluation  # matplotlib is slow to import

        write_evaluation(self.columns, self.folder, Path(path))

    def __repr__(self) -> str:
        warnings = remarks(self.columns, lambda each: each.warnings)
        return "\n".join([*table_of(self.columns), *(f"warning: {each}" for each in warnings)])


def evaluate(
    folder: FilePath,
    *matchers: FilePath | OwnMatcher,
    security: str | None = None,
    references: Literal["first", "random"] = "first",
    reference_count: int = 5,
    repeats: int = 1,
    pressure: bool = True,
    learn: bool = False,
) -> Report:
    """Measures matchers on the same trials from an enrolment folder or a research corpus.

    A matcher is a method's name, a recipe's path, or your own callable. That takes a writer's references,
    and returns a function that scores a probe: higher is more genuine, and None is no score.
    """
    protocol = Protocol(reference_count, references, repeats, learn=learn)
    protocol.check()
    if repeats > 1 and references != "random":
        raise EdgesigError('repeats need references="random", as the first references are always the same')
    named: dict[str, Recipe | OwnMatcher] = {}
    for matcher in matchers or [DEFAULT_METHOD]:
        name = getattr(matcher, "__name__", type(matcher).__name__) if callable(matcher) else str(matcher)
        name += f" ({len(named) + 1})" if name in named else ""
        named[name] = matcher if callable(matcher) else recipe_of(matcher, security)
    corpus = read_corpus(Path(folder), pressure)
    columns = {
        name: assess(each, corpus, protocol)
        if isinstance(each, Recipe)
        else assess_own(each, corpus, protocol)
        for name, each in named.items()
    }
    return Report(Path(folder), columns)


def recipe_of(source: FilePath, security: str | None) -> Recipe:
    """The shipped recipe of a method, or the recipe in a file."""
    if isinstance(source, str) and source in METHODS:
        recipe = choose_recipe(source, None, calibrated=False)
    elif isinstance(source, str) and not Path(source).exists():
        raise EdgesigError(f"{source!r} is neither a recipe's file nor a method ({', '.join(METHODS)})")
    else:
        recipe = choose_recipe(None, Path(source), calibrated=False)
    return recipe.with_security(security or recipe.security)
