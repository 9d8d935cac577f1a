"""Reads TOML into a typed structure, with errors in the file's own terms."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from edgesig.errors import EdgesigError

S = TypeVar("S", bound=msgspec.Struct)

KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text in quotes",
    "bool": "true or false",
    "date": "a date such as 2027-12-25",
    "object": "a [table]",
    "array": "a list, or a [[table]] in double brackets",
}


def read_settings(path: Path, kind: type[S]) -> S:
    return parse_settings(path, settings_text(path), kind)


def settings_text(path: Path) -> str:
    return decoded_text(path, path.read_bytes()).replace("\r\n", "\n")


def decoded_text(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except ValueError as error:
        raise EdgesigError(f"{path}: not TOML in UTF-8: {error}") from None


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise EdgesigError(f"{path}: not TOML in UTF-8: {error}") from None


def parse_settings(path: Path, text: str, kind: type[S]) -> S:
    """Takes `text` as the content of `path`. Relative paths start from the file's folder."""

    def as_path(_: type, typed: object) -> Path:
        if not (isinstance(typed, str) and typed and typed.isprintable()):
            raise ValueError("must be a path in quotes")
        return path.absolute().parent / typed

    try:
        return msgspec.convert(parse_toml(path, text), kind, dec_hook=as_path)
    except msgspec.ValidationError as error:
        raise EdgesigError(f"{path}: {_explained(str(error), kind)}") from None


def _explained(message: str, kind: type[S]) -> str:
    import difflib  # a daemon with sound settings does without its memory

    problem, _, place = message.removesuffix("`").partition(" - at `$.")
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place)
    known = list(_settings_in(inspect.type_info(kind)))
    if field := re.fullmatch(
        r"Object (contains unknown|missing required) field `(.*?)`?", problem, re.DOTALL
    ):
        name, full_name = field[2], f"{place}.{field[2]}".removeprefix(".")
        if field[1] == "missing required":
            return f"{full_name} is missing{_choices(name, known)}"
        if name in kind.__struct_fields__:
            return f"{name} must stand above the first [table]"
        near = difflib.get_close_matches(name, [other for other, _ in known], n=1)
        hint = "; its [table] is missing above it" if near == [name] else f"; did you mean {''.join(near)}?"
        return f"unknown setting {full_name}{hint if near else ''}"
    if "matching regex" in problem:
        problem = "must be one line of text in quotes"
    elif expected := re.fullmatch(r"Expected `(\w+)[^`]*`(?:, got .*|(.*))", problem):
        problem = f"must be {KINDS.get(expected[1], expected[1])}{expected[2] or ''}"
    elif invalid := re.fullmatch(r"Invalid (?:enum )?value (.*)", problem):
        problem = f"cannot be {invalid[1]}"
    return f"{place} {problem}{_choices(place.rpartition('.')[2], known)}"


def _choices(name: str, known: list[tuple[str, tuple[object, ...]]]) -> str:
    choices = dict.fromkeys(repr(choice) for other, values in known if other == name for choice in values)
    return f"; the choices are {', '.join(choices)}" if choices else ""


def _settings_in(kind: inspect.Type, name: str = "") -> Iterator[tuple[str, tuple[object, ...]]]:
    """Every setting's name at any depth, with its choices if it has a fixed few."""
    match kind:
        case inspect.StructType(fields=fields, tag_field=tag_field, tag=tag):
            if tag_field:
                yield tag_field, (tag,)
            for field in fields:
                yield field.name, ()
                yield from _settings_in(field.type, field.name)
        case inspect.UnionType(types=types):
            for member in types:
                yield from _settings_in(member, name)
        case inspect.CollectionType(item_type=item) | inspect.DictType(value_type=item):
            yield from _settings_in(item, name)
        case inspect.LiteralType(values=values):
            yield name, values
