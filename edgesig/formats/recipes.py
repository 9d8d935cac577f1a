"""Recipe files. A recipe's network lies beside it, under the same name with `.onnx`."""

from importlib.resources import files
from pathlib import Path

from edgesig.formats.reading import naming, read_limited
from edgesig.matching.measures.table import measures_of
from edgesig.matching.recipe import Recipe, RecipeError
from edgesig.private import write_private

DEFAULT_METHOD = "fused"
MAX_BYTES = 16 * 2**20


def _read(path: Path) -> bytes:
    with naming(path):
        return read_limited(path, MAX_BYTES)


def read_recipe(path: Path) -> Recipe:
    content, beside = _read(path), path.with_suffix(".onnx")
    try:
        recipe = Recipe.from_json(content, _read(beside) if b'"neural"' in content else None)
        measures_of(recipe)
    except RecipeError as error:
        raise RecipeError(f"{path}: {error}") from error
    return recipe


def shipped_recipe(method: str = DEFAULT_METHOD) -> Recipe:
    return read_recipe(Path(str(files("edgesig.models") / f"{method}.json")))


def write_recipe(recipe: Recipe, path: Path) -> None:
    if recipe.network is not None:
        write_private(path.with_suffix(".onnx"), recipe.network)
    write_private(path, recipe.to_json().encode())


def choose_recipe(method: str | None, path: Path | None, calibrated: bool = True) -> Recipe:
    """What `--method` and `--recipe` ask for. A door needs a `calibrated` one."""
    recipe = shipped_recipe(method or DEFAULT_METHOD) if path is None else read_recipe(path)
    if method not in (None, recipe.method):
        raise RecipeError(f"{path}: a recipe for {recipe.method}, not for {method}")
    if calibrated and not recipe.calibrated:
        raise RecipeError(
            f"{path or method}: has no thresholds for these settings; run `edgesig calibrate --recipe` on it"
        )
    return recipe
