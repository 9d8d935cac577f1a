"""Passphrases, from a prompt or from standard input. An argument would show in the list of processes."""

import sys
from pathlib import Path

import click

from edgesig.cli.output import printable
from edgesig.errors import EdgesigError

MAX_LINE_BYTES = 1024


def passphrase_of(path: Path) -> str:
    from edgesig.site.recovery.encryption import check_header

    check_header(path)
    return _ask("Passphrase of", path, twice=False)


def new_passphrase(path: Path) -> str:
    return _ask("Choose a passphrase for", path, twice=True)


def _ask(words: str, path: Path, twice: bool) -> str:
    if sys.stdin.isatty():
        prompt = printable(f"{words} {path}")
        typed: str = click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True)
        return typed
    line = sys.stdin.buffer.readline(MAX_LINE_BYTES + 1)
    if len(line) > MAX_LINE_BYTES:
        raise EdgesigError(f"the passphrase on standard input is longer than {MAX_LINE_BYTES:,} bytes")
    try:
        passphrase = line.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise EdgesigError("the passphrase on standard input is not text in UTF-8") from None
    if not passphrase:
        raise EdgesigError(f"{path}: no passphrase; give it as a line of standard input, or use a terminal")
    return passphrase
