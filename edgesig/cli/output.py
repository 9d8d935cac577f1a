"""What commands print, and how they exit."""

import click

FAULT = 3  # `verify` gives 0, 1 and 2 other meanings, so every command exits with this on a fault


def printable(text: str) -> str:
    """Users' text with control characters escaped, so that it cannot drive the terminal or forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def complain(message: str) -> None:
    click.echo(f"edgesig: {printable(message)}", err=True)


def tell(line: str) -> None:
    """Progress and warnings."""
    click.echo(printable(line), err=True)
