"""Writes measured tables into the pages under docs/."""

import re

import click


def markdown(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def rewritten(page, blocks):
    """Replaces what stands between `<!-- NAME -->` and `<!-- end -->`."""
    for name, text in blocks.items():
        found = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if found is None:
            raise click.ClickException(f"the page has no place for the table {name!r}")
        page = f"{page[: found.start(1)]}\n{text}\n\n{page[found.end(1) :]}"
    return page
