"""Templates and recipes, to and from the parts that hold them. This module loads numpy."""

import zlib

import numpy as np
import safetensors.numpy

from edgesig.bundle.errors import BundleError
from edgesig.bundle.policy import RecipePart, TemplatePart, decoded
from edgesig.errors import Code, EdgesigError
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays


def pack_template(template: TemplateArrays) -> bytes:
    contiguous = {name: np.asarray(array, order="C") for name, array in template.items()}
    return zlib.compress(safetensors.numpy.save(contiguous))


def template_in(content: bytes) -> TemplateArrays:
    """Takes the content of a `TemplatePart`."""
    return safetensors.numpy.load(zlib.decompress(decoded(content, TemplatePart).packed))


def recipe_part(recipe: Recipe) -> RecipePart:
    return RecipePart(recipe.to_json(compact=True), recipe.network or b"")


def recipe_in(content: bytes) -> Recipe:
    """Takes the content of a `RecipePart`."""
    part = decoded(content, RecipePart)
    try:
        return Recipe.from_json(part.json, part.network or None)
    except EdgesigError as error:  # it is signed, so whatever this release does not know is a later one's
        raise BundleError(
            f"this edgesig cannot use the bundle's recipe: {error}", Code.BUNDLE_TOO_NEW
        ) from None
