"""`make bench`: the table in docs/performance.md, measured side by side on real signatures."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import platform
import tempfile
from pathlib import Path

import click

from benchmarks import performance_daemon, performance_export, performance_scorer
from benchmarks.pages import markdown
from edgesig.formats.folders import scan_folder

PARTS = {"scorer": performance_scorer, "daemon": performance_daemon, "export": performance_export}


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
def main(corpus, only):
    writers = scan_folder(corpus.resolve())
    rows = [["Measure", "Target", "Measured", "Holds"]]
    for name in only or PARTS:
        with tempfile.TemporaryDirectory(prefix="edgesig-bench-") as folder:
            for measure, target, measured, holds in PARTS[name].measure(writers, Path(folder)):
                click.echo(f"{measure}: {measured}", err=True)
                rows.append([measure, target, measured, "yes" if holds else "**no**"])
    click.echo(f"{markdown(rows)}\n\n{corpus.name}, {os.cpu_count()} {platform.machine()} cores")


if __name__ == "__main__":
    main()
