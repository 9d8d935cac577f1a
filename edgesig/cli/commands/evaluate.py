"""`edgesig evaluate`"""

import json
import os
from pathlib import Path
from typing import Any

import click

from edgesig.cli.runs import (
    check_outputs,
    folder_options,
    long_run,
    report_option,
    show_rates,
    show_warnings,
)
from edgesig.formats.recipes import DEFAULT_METHOD
from edgesig.ink.limits import MAX_REFERENCES, MIN_REFERENCES
from edgesig.matching.recipe import CHOICES, METHODS

MAX_REPEATS = 100


def _range_of(setting: str) -> click.IntRange:
    return click.IntRange(CHOICES[setting][0], CHOICES[setting][-1])


@click.command()
@click.option(
    "--method",
    "methods",
    type=click.Choice(METHODS),
    multiple=True,
    help="A shipped recipe. Default: fused. Repeat it to compare methods on the same trials.",
)
@click.option(
    "--recipe",
    "recipe_paths",
    metavar="FILE",
    type=Path,
    multiple=True,
    help="A recipe of your own; repeatable.",
)
@folder_options
@click.option("--components", metavar="N", type=_range_of("components"), help="Of each user's mixture.")
@click.option("--segments", metavar="N", type=_range_of("segments"), help="Of each histogram.")
@click.option("--scheme", type=click.Choice(CHOICES["scheme"]), help="How distances to references combine.")
@click.option(
    "--references",
    type=click.Choice(["first", "random"]),
    default="first",
    show_default=True,
    help="Which signatures enrol.",
)
@click.option(
    "--reference-count",
    metavar="N",
    type=click.IntRange(MIN_REFERENCES, MAX_REFERENCES),
    default=5,
    show_default=True,
    help="How many signatures enrol.",
)
@click.option(
    "--repeats",
    metavar="N",
    type=click.IntRange(1, MAX_REPEATS),
    default=1,
    help="Draws, with --references random.",
)
@click.option("--no-pressure", is_flag=True, help="As if the pad had no pressure.")
@click.option("--learn", is_flag=True, help="Over a door's life: signatures come in order, and are learnt.")
@click.option("--scores", metavar="FILE.csv", type=Path, help="Also write a row for each trial.")
@report_option
def command(
    folder: Path,
    methods: tuple[str, ...],
    recipe_paths: tuple[Path, ...],
    security: str | None,
    cluster: str | None,
    as_json: bool,
    references: str,
    reference_count: int,
    repeats: int,
    no_pressure: bool,
    learn: bool,
    scores: Path | None,
    report: Path | None,
    **settings: Any,
) -> None:
    """Measure error rates on DIR, with the scorer that the door uses.

    DIR is an enrolment folder or a research corpus. Changed components, segments or scheme have no
    threshold, so they get only the EERs.
    """
    from edgesig.training.comparison import Report, recipe_of
    from edgesig.training.corpus import read_corpus
    from edgesig.training.evaluation.assessment import assess
    from edgesig.training.evaluation.protocol import Protocol

    if repeats > 1 and references != "random":
        raise click.UsageError(
            "--repeats needs --references random, as the first references are always the same"
        )
    if scores and report and os.path.realpath(scores) == os.path.realpath(report):
        raise click.UsageError("--scores and --report name the same file; give each its own")
    check_outputs(report, scores)
    # A file's name is shown as ./NAME where it would be taken for a method's.
    recipes = {f"./{p}" if str(p) in METHODS else str(p): recipe_of(p, security) for p in recipe_paths}
    recipes |= {name: recipe_of(name, security) for name in methods or ([] if recipes else [DEFAULT_METHOD])}
    protocol = Protocol(reference_count, references, repeats, learn=learn)
    settings = {name: value for name, value in sorted(settings.items()) if value is not None}
    corpus = read_corpus(folder, pressure=not no_pressure)
    first, *others = recipes.values()
    run = ("evaluate", protocol, settings, [(other.to_json(), other.network) for other in others])
    with long_run(first, corpus.writers, run, cluster):
        result = Report(
            folder, {name: assess(r, corpus, protocol, **settings) for name, r in recipes.items()}
        )
        if scores:
            result.write_scores(scores)
        if report:
            result.write_html(report)
    if as_json:
        click.echo(json.dumps(result.summary()))
    else:
        show_rates(result.columns)
    show_warnings(result.columns)
