"""What `evaluate`, `calibrate` and `select` share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from edgesig.cli.output import printable
from edgesig.cli.output import tell as tell
from edgesig.errors import EdgesigError
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.matching.recipe import METHODS, Recipe

if TYPE_CHECKING:
    from edgesig.training.corpus import Writer
    from edgesig.training.evaluation.summary import Evaluation

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = [
    click.argument("folder", metavar="DIR", type=Path),
    click.option("--security", type=click.Choice(SECURITY_LEVELS), help="Default: the recipe's."),
    click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object; rates are in percent."),
]
_START_OPTIONS = [
    click.option("--method", type=click.Choice(METHODS), help="How to compare signatures. Default: fused."),
    click.option("--recipe", "recipe_path", metavar="FILE", type=Path, help="Start from this recipe."),
]
output_option = click.option(
    "-o", "--output", metavar="RECIPE", required=True, type=Path, help="The recipe to write."
)
report_option = click.option("--report", metavar="FILE.html", type=Path, help="Also write a page of charts.")


def folder_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def run_options(command: Command) -> Command:
    """For a command that starts from one recipe."""
    command = folder_options(command)
    for option in reversed(_START_OPTIONS):
        command = option(command)
    return command


def starting_recipe(method: str | None, path: Path | None, security: str | None) -> Recipe:
    from edgesig.formats.recipes import choose_recipe

    recipe = choose_recipe(method, path, calibrated=False)
    return recipe.with_security(security or recipe.security)


def check_outputs(*paths: Path | None) -> None:
    """Finds a mistyped path before the long run, not after it."""
    for path in filter(None, paths):
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise EdgesigError(f"{path}: cannot be written, as {problem}")


@contextmanager
def long_run(
    recipe: Recipe, writers: "Sequence[Writer]", settings: object, cluster: str | None
) -> Iterator[None]:
    """Resumes an interrupted run of the same code, signatures, recipe and `settings`."""
    import hashlib

    from edgesig.site.templates import code_digest
    from edgesig.training.journal import resumable
    from edgesig.training.parallel import on_cluster

    key = hashlib.sha256(repr((code_digest(), recipe.to_json(), recipe.network, settings)).encode())
    for writer in writers:
        for ink in (*writer.genuine, *writer.forged):
            key.update(
                repr((len(writer.genuine), len(writer.forged), len(ink), sorted(ink.channels))).encode()
            )
            key.update(ink.rows.tobytes())
    with ExitStack() as stack:
        if cluster:
            stack.enter_context(on_cluster(cluster))
        try:
            if resumed := stack.enter_context(resumable(key.hexdigest()[:32])).resumed:
                tell(f"resuming an interrupted run: {resumed} steps are done")
        except OSError as error:
            tell(f"{error.filename}: {error.strerror}, so this run cannot resume if it is interrupted")
        yield


def show_rates(columns: "Mapping[str, Evaluation]") -> None:
    from edgesig.training.evaluation.summary import table_of

    for line in table_of(columns):
        click.echo(printable(line))


def show_warnings(columns: "Mapping[str, Evaluation]", *others: str) -> None:
    from edgesig.training.evaluation.summary import remarks

    for warning in [*remarks(columns, lambda each: each.warnings), *others]:
        tell(f"warning: {warning}")
