"""`edgesig train-network`"""

from pathlib import Path

import click

from edgesig.cli.output import printable
from edgesig.cli.runs import check_outputs, output_option, tell
from edgesig.errors import EdgesigError


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=Path)
@output_option
@click.option(
    "--recipe", "recipe_path", metavar="FILE", type=Path, help="Take the features from this recipe."
)
@click.option(
    "--steps", type=click.IntRange(10), help="Training steps. More than the default tend to overfit."
)
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**32 - 1))
def command(
    folders: tuple[Path, ...], output: Path, recipe_path: Path | None, steps: int | None, seed: int
) -> None:
    """Train a network for the method `neural` on each DIR, a corpus or an enrolment folder.

    Writes RECIPE, without thresholds, and the network beside it under the same name with .onnx.
    """
    from edgesig.formats.recipes import choose_recipe, write_recipe
    from edgesig.training.corpus import fitted_to, load_corpus
    from edgesig.training.network.examples import examples_of
    from edgesig.training.network.training import STEPS, train

    check_outputs(output)
    if output.suffix.lower() == ".onnx":
        raise EdgesigError(f"{output}: name the recipe, as in neural.json; the network is written beside it")
    recipe = choose_recipe(None, recipe_path, calibrated=False)
    recipe = recipe.changed(method="neural")
    corpora = [load_corpus(folder) for folder in folders]
    network = train([examples_of(recipe, writers) for writers in corpora], steps or STEPS, seed)
    everyone = [writer for writers in corpora for writer in writers]
    write_recipe(fitted_to(recipe.changed(network=network.to_onnx()), everyone), output)
    click.echo(printable(f"wrote {output} and {output.with_suffix('.onnx')}"))
    tell(f"next, on writers that it was not trained on: edgesig calibrate DIR --recipe {output} -o {output}")
