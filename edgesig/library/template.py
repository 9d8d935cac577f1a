"""Enrolment and verification for programs, which store the templates themselves."""

import hashlib
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from numbers import Integral
from pathlib import Path
from types import MappingProxyType
from typing import Literal, Self

import numpy as np
import safetensors.numpy
from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.formats.reading import FormatError
from edgesig.formats.recipes import DEFAULT_METHOD, choose_recipe
from edgesig.formats.signatures import Source
from edgesig.library import storage
from edgesig.library.core import Enrollee
from edgesig.library.signature import Signature, read
from edgesig.library.storage import StoredTemplate, TemplateError
from edgesig.matching.attempt import VerdictState
from edgesig.matching.enrolment import EnrolmentError, build_template, enrol
from edgesig.matching.learning import pack_learnt, unpack_learnt
from edgesig.matching.recipe import METHODS, Recipe, RecipeError
from edgesig.matching.template import TemplateArrays


@dataclass(frozen=True, eq=False, repr=False)
class Template:
    """One person's enrolment, what was learnt since, and the replay history. `enroll` makes one."""

    _stored: StoredTemplate
    _enrollee: Enrollee

    @property
    def method(self) -> str:
        return self._stored.method

    @property
    def security(self) -> str:
        return self._stored.security

    @property
    def dropped(self) -> Mapping[int, str]:
        """Why each signature that enrolment left out was dropped, by its index among those given."""
        return MappingProxyType(dict(self._stored.dropped))

    @property
    def advice(self) -> tuple[str, ...]:
        """Why this enrolment will protect poorly, if it will."""
        return self._stored.advice

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        """Reads what `bytes(template)` gave, in this release or an earlier one. Raises `TemplateError`."""
        try:
            return cls(*_opened(storage.decode(data)))
        except TemplateError:
            raise
        except Exception as error:  # zlib, msgspec, safetensors and numpy share no base class
            raise TemplateError(f"the template cannot be used: {error}") from error

    def __bytes__(self) -> bytes:
        return storage.encode(self._stored)

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return self.from_bytes, (bytes(self),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self._stored == other._stored

    def __hash__(self) -> int:
        return hash(self._stored)

    def __repr__(self) -> str:
        return f"<edgesig.Template: {self.method}, {self.security}>"


@dataclass(frozen=True)
class Result:
    """True only for a match."""

    state: Literal["match", "no_match", "retry"]
    score: float | None  # higher is more like the owner; None for a retry
    reason: str | None  # why to retry, or "replay" for a copy
    template: Template = field(repr=False)  # to store after a match; otherwise the one that was given

    def __bool__(self) -> bool:
        return self.state == "match"


def enroll(
    signatures: Iterable[Signature | Source],
    method: str | None = None,
    security: str | None = None,
    *,
    recipe: str | os.PathLike[str] | None = None,
) -> Template:
    """Makes a template from 3 to 30 of one person's signatures; five are usual.

    `method` is "fused" and `security` is "balanced", unless the `recipe` file says otherwise.
    Signatures that cannot be read or would weaken the template are left out: see `Template.dropped`.
    Raises `EnrolmentError`, which gives the remedy, if the rest cannot be enrolled.
    """
    if _is_one_signature(signatures):
        raise EnrolmentError(
            "give a list of the person's signatures, such as five paths or five results of toData()"
        )
    if recipe is None:
        chosen = _shipped_recipe(DEFAULT_METHOD if method is None else method, security)
    else:
        chosen = _at_level(choose_recipe(method, Path(recipe)), security)
    inks, unreadable, index_of = {}, {}, {}
    for index, signature in enumerate(signatures):
        name = f"signatures[{index}]" + (f" ({signature})" if isinstance(signature, os.PathLike) else "")
        index_of[name] = index
        try:
            inks[name] = read(signature)._ink
        except FormatError as error:
            unreadable[name] = str(error)
    try:
        enrolment = enrol(chosen, inks)
    except EnrolmentError as error:
        reasons = "".join(f"; dropped {name}: {reason}" for name, reason in unreadable.items())
        raise EnrolmentError(f"{error}{reasons}") from None
    dropped = unreadable | enrolment.dropped
    stored = StoredTemplate(
        chosen.method,
        chosen.security,
        _digest(chosen),
        _packed(enrolment.template),
        dropped=tuple(sorted((index_of[name], _storable(reason)) for name, reason in dropped.items())),
        advice=tuple(map(_storable, enrolment.advice)),
    )
    if recipe is None and "ink" in enrolment.template:
        kept = (ink for name, ink in inks.items() if name not in dropped)
        stored = replace(stored, references=tuple(map(pack_learnt, kept)))
    else:
        stored = replace(
            stored, recipe=zlib.compress(chosen.to_json(compact=True).encode()), network=chosen.network
        )
    return Template(stored, Enrollee(chosen, enrolment.template))


def verify(
    template: Template, signature: Signature | Source, *, learn: bool = True, failures: int = 0
) -> Result:
    """Judges a signature. After a match, store `result.template` in place of `template`.

    The new template remembers the signature, so that a copy of it is refused, and has learnt from it unless
    `learn` is false. `failures` counts the person's refusals since their last match: a match that follows
    several may be a forger's lucky try, so it is not learnt. Raises `FormatError` for unreadable ink.
    """
    if not isinstance(template, Template):
        raise TypeError("the first argument must be a Template; Template.from_bytes reads a stored one")
    if not isinstance(failures, Integral):
        raise TypeError(f"failures must be a whole number, not {type(failures).__name__}")
    if failures < 0:
        raise ValueError("failures cannot be negative")
    before = template._enrollee
    judgement = before.judge(read(signature)._ink)
    verdict = judgement.verdict
    if verdict.state is VerdictState.MATCH:
        after = before.after_match(judgement, learn, failures)
        stored = replace(template._stored, history=after.history)
        if after.learnt is not before.learnt:
            packed = (*stored.learnt, pack_learnt(after.learnt[-1]))  # only the last is new
            stored = replace(stored, learnt=packed[-len(after.learnt) :])
        template = Template(stored, after)
    return Result(verdict.state.value, verdict.score, verdict.reason, template)


def _is_one_signature(given: object) -> bool:
    """Parsed JSON is a list too: of strokes, of samples, or in signature_pad 2 of lists of points."""
    if isinstance(given, Signature | str | bytes | bytearray | memoryview | os.PathLike | Mapping):
        return True
    if not (isinstance(given, list | tuple) and given):
        return False
    return all(_has_key(each, "points") or _has_key(each, "t") for each in given) or all(
        isinstance(each, list) and each and _has_key(each[0], "time") for each in given
    )


def _has_key(value: object, key: str) -> bool:
    return isinstance(value, Mapping) and key in value


def _opened(stored: StoredTemplate) -> tuple[StoredTemplate, Enrollee]:
    """Builds the template again from its references if the shipped recipe has changed since it was stored."""
    if stored.recipe:
        recipe = _embedded_recipe(stored.recipe, stored.network)
    else:
        recipe = _shipped_recipe(stored.method, stored.security)
        if stored.recipe_digest != _digest(recipe):
            rebuilt = build_template(recipe, [unpack_learnt(each) for each in stored.references])
            stored = replace(stored, recipe_digest=_digest(recipe), arrays=_packed(rebuilt))
    arrays = safetensors.numpy.load(storage.decompress(stored.arrays))
    return stored, Enrollee(recipe, arrays, tuple(map(unpack_learnt, stored.learnt)), stored.history)


def _storable(message: str) -> str:
    """A file's name in it may not be valid Unicode."""
    return message.encode(errors="backslashreplace").decode()


def _packed(arrays: TemplateArrays) -> bytes:
    return zlib.compress(
        safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})
    )


@cache
def _shipped_recipe(method: str, security: str | None) -> Recipe:
    if method not in METHODS:
        raise RecipeError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    return _at_level(choose_recipe(method, None), security)


@lru_cache(maxsize=16)
def _embedded_recipe(packed: bytes, network: bytes | None) -> Recipe:
    return Recipe.from_json(storage.decompress(packed), network)


def _at_level(recipe: Recipe, security: str | None) -> Recipe:
    recipe = recipe.with_security(recipe.security if security is None else security)
    if not recipe.calibrated:
        raise EdgesigError(f"the recipe has no threshold for {security}; run `edgesig calibrate` on it")
    return recipe


@lru_cache(maxsize=32)
def _digest(recipe: Recipe) -> bytes:
    return hashlib.sha256(recipe.to_json(compact=True).encode() + (recipe.network or b"")).digest()[:16]
