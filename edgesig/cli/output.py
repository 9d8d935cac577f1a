"""What commands print, and how they exit."""

import click

FAULT = 3  # `verify` gives 0, 1 and 2 other meanings, so every command exits with this on a fault
SHOWN_AS = "edgesig.shown_as"  # in click's meta: a passing path, and the name that the user gave for it


def printable(text: str) -> str:
    """Users' text with control characters escaped, so that it cannot drive the terminal or forge a line."""
    if (context := click.get_current_context(silent=True)) and SHOWN_AS in context.meta:
        text = text.replace(*context.meta[SHOWN_AS])
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def complain(message: str) -> None:
    click.echo(f"edgesig: {printable(message)}", err=True)


def tell(line: str) -> None:
    """Progress and warnings."""
    click.echo(printable(line), err=True)
