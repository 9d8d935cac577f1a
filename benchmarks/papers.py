"""`make papers CORPUS=…`: measures what both papers report, and rewrites the tables in docs/papers.md."""

import os
import platform
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # joblib already fills every core

import click
from joblib import cpu_count

from benchmarks import papers_histograms, papers_selection
from benchmarks.pages import markdown, rewritten
from edgesig.errors import EdgesigError
from edgesig.training.corpus import load_corpus

PAGE = Path(__file__).parents[1] / "docs" / "papers.md"


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repeats", default=10, show_default=True, type=click.IntRange(1))
@click.option(
    "--page", default=PAGE, type=click.Path(exists=True, path_type=Path), help="The page to rewrite."
)
def main(corpus, repeats, page):
    began = time.monotonic()
    try:
        writers = load_corpus(corpus)
    except EdgesigError as error:
        raise click.ClickException(str(error)) from error
    if not all(s.forged and len(s.genuine) > 5 and len(s.genuine[0].channels) == 3 for s in writers):
        raise click.ClickException(
            f"{corpus}: each writer needs pressure, pen angles, forgeries and over five genuine signatures"
        )
    tables = papers_histograms.tables(writers, repeats) | papers_selection.tables(writers)
    blocks = {name: markdown(rows) for name, rows in tables.items()}
    blocks["run"] = (
        f"Measured on `{corpus.resolve().name}` ({len(writers)} writers) with {repeats} repetitions, "
        f"in {(time.monotonic() - began) / 60:.0f} minutes on {cpu_count()} {platform.machine()} core(s)."
    )
    page.write_text(rewritten(page.read_text(encoding="utf-8"), blocks), encoding="utf-8")
    click.echo(f"rewrote the tables in {page}")


if __name__ == "__main__":
    main()
