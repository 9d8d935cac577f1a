"""`make stress`: kills, faults and limits against the real daemon. Exits with 1 if a promise is broken."""

import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks.stress_attempts import run_attempts
from benchmarks.stress_kills import run_kills
from benchmarks.stress_limits import run_limits
from tests.support.bundles import SEEDS, make_bundle


@click.command()
@click.option(
    "--kills", default=500, show_default=True, help="Shared by verifying, installing and exporting."
)
@click.option("--attempts", default=10_000, show_default=True)
@click.option("--limits/--no-limits", default=True, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(kills: int, attempts: int, limits: bool, seed: int) -> None:
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="edgesig-stress-") as folder:
        site = make_bundle(Path(folder), SEEDS, method="fused")
        broken = [
            *(run_limits(site) if limits else []),
            *(run_attempts(site, attempts, seed) if attempts else []),
            *(run_kills(site, kills, seed) if kills else []),
        ]
    for promise in broken:
        print(f"BROKEN: {promise}")
    print(f"{len(broken)} promises broken, in {time.monotonic() - began:.0f} s")
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
