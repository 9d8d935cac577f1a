"""`edgesig evaluate`"""

import json
from pathlib import Path
from typing import Any

import click

from edgesig.cli.runs import check_outputs, long_run, report_option, run_options, show_rates, starting_recipe
from edgesig.ink.limits import MAX_REFERENCES, MIN_REFERENCES
from edgesig.matching.recipe import CHOICES

MAX_REPEATS = 100


def _range_of(setting: str) -> click.IntRange:
    return click.IntRange(CHOICES[setting][0], CHOICES[setting][-1])


@click.command()
@run_options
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
    help="Draws of random references.",
)
@click.option("--no-pressure", is_flag=True, help="As if the pad had no pressure.")
@click.option("--learn", is_flag=True, help="Over a door's life: signatures come in order, and are learnt.")
@report_option
def command(
    folder: Path,
    method: str | None,
    recipe_path: Path | None,
    security: str | None,
    cluster: str | None,
    as_json: bool,
    references: str,
    reference_count: int,
    repeats: int,
    no_pressure: bool,
    learn: bool,
    report: Path | None,
    **settings: Any,
) -> None:
    """Measure error rates on DIR, with the scorer that the door uses.

    DIR is an enrolment folder or a research corpus. Changed components, segments or scheme have no
    threshold, so they get only the EERs.
    """
    from edgesig.training.corpus import load_corpus
    from edgesig.training.evaluation.protocol import Protocol
    from edgesig.training.evaluation.summary import evaluate, on_a_pad_without_pressure

    check_outputs(report)
    recipe = starting_recipe(method, recipe_path, security)
    protocol = Protocol(reference_count, references, repeats if references == "random" else 1, learn=learn)
    settings = {name: value for name, value in sorted(settings.items()) if value is not None}
    writers = on_a_pad_without_pressure(load_corpus(folder)) if no_pressure else load_corpus(folder)
    with long_run(recipe, writers, ("evaluate", protocol, settings), cluster):
        evaluation = evaluate(recipe, writers, protocol, **settings)
        if report:
            from edgesig.training.reports.pages import write_evaluation

            write_evaluation(evaluation, folder, report)
    if as_json:
        click.echo(json.dumps(evaluation.summary()))
    else:
        show_rates({f"{recipe.method}, {recipe.security}": evaluation})
