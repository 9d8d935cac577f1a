"""`make bench`: prints each figure beside its target, and writes the figures into docs/performance.md."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import compileall
import platform
import tempfile
from importlib import import_module
from pathlib import Path

import click

from benchmarks.pages import markdown, rewritten
from edgesig.formats.folders import scan_folder

CHECKOUT = Path(__file__).parents[1]
PAGE = CHECKOUT / "docs" / "performance.md"
PARTS = ("scorer", "commands", "daemon", "export", "site", "door", "terminal", "console")


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(corpus, only):
    # As an installation does. Under PYTHONDONTWRITEBYTECODE, each timed command would compile its sources.
    for package in ("edgesig", "firmware_io"):
        compileall.compile_dir(CHECKOUT / package, quiet=1)
    writers = scan_folder(corpus.resolve())
    for name in only or PARTS:
        rows = [["Measure", "Target", "Measured", "Holds"]]
        with tempfile.TemporaryDirectory(prefix="edgesig-bench-") as folder:
            part = import_module(f"benchmarks.performance_{name}")
            for measure, target, measured, holds in part.measure(writers, Path(folder)):
                rows.append([measure, target, measured, "yes" if holds else "**no**"])
        click.echo(f"{markdown(rows)}\n")
        figures = markdown([[measure, measured] for measure, _, measured, _ in rows])
        PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8"), {name: figures}), encoding="utf-8")
    click.echo(f"{corpus.name}, {os.cpu_count()} {platform.machine()} cores")


if __name__ == "__main__":
    main()
