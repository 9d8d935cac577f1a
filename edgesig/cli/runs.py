"""What `evaluate`, `calibrate` and `select` share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from edgesig.cli.output import printable
from edgesig.errors import EdgesigError
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.matching.recipe import METHODS, Recipe

if TYPE_CHECKING:
    from edgesig.training.corpus import Writer
    from edgesig.training.evaluation.summary import Evaluation

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = [
    click.argument("folder", metavar="DIR", type=Path),
    click.option("--method", type=click.Choice(METHODS), help="How to compare signatures. Default: fused."),
    click.option("--recipe", "recipe_path", metavar="FILE", type=Path, help="Start from this recipe."),
    click.option("--security", type=click.Choice(SECURITY_LEVELS), help="Default: the recipe's."),
    click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object; rates are in percent."),
]
output_option = click.option(
    "-o", "--output", metavar="RECIPE", required=True, type=Path, help="The recipe to write."
)
report_option = click.option("--report", metavar="FILE.html", type=Path, help="Also write a page of charts.")


def run_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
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

    from edgesig.site.export.users import method_digest
    from edgesig.training.journal import resumable
    from edgesig.training.parallel import on_cluster

    key = hashlib.sha256(method_digest(recipe) + repr(settings).encode())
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


def tell(line: str) -> None:
    click.echo(printable(line), err=True)


def show_rates(columns: "Mapping[str, Evaluation]") -> None:
    """Evaluations side by side, then the first one's protocol and notes."""
    from edgesig.training.evaluation.summary import RATE_NAMES

    rows = [["In percent (95% interval)", *columns]]
    for key, name in RATE_NAMES.items():
        rates = [evaluation.rates[key] for evaluation in columns.values()]
        if any(rates):
            rows.append([name, *(f"{r.value:5.2f} ({r.low:.1f}-{r.high:.1f})" if r else "" for r in rates)])
    for name, *cells in rows:
        click.echo(f"{name:35}{''.join(f'{cell:24}' for cell in cells)}".rstrip())
    first = next(iter(columns.values()))
    click.echo(f"\n{first.describe()}")
    for name, reason in first.unenrolled_by_name.items():
        click.echo(printable(f"could not enrol {name}: {reason}"))
    for note in first.notes:
        click.echo(f"note: {note}")
