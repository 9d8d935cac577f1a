"""`edgesig export`, as a person runs it: time, and bytes per user."""

import os
import shutil
import subprocess
import sys
import time

from edgesig.bundle.keys import load_kiosk_key
from edgesig.bundle.reader import OpenBundle
from edgesig.formats.signature_csv import write_csv
from edgesig.formats.signatures import read_signature
from edgesig.ink.alterations import scaled


def enrolment_folder(writers, folder, users):
    """Users beyond the corpus's writers repeat them a little larger, since equal files are enrolled once."""
    inks = [[read_signature(path) for path in writer.genuine[:5]] for writer in writers]
    for user in range(users):
        (own := folder / f"user{user}").mkdir(parents=True)
        repeat, writer = divmod(user, len(writers))
        for number, ink in enumerate(inks[writer]):
            write_csv(scaled(ink, 1 + repeat / 100), own / f"{number}.csv")
    return folder


def export(people, bundle, *options):
    began = time.monotonic()
    command = ["export", people, "-o", bundle, "--key", bundle.with_name("key"), *options]
    subprocess.run([sys.executable, "-m", "edgesig", *command], check=True, capture_output=True)
    return time.monotonic() - began


def measure(writers, folder):
    corpus = enrolment_folder(writers, folder / "corpus", len(writers))
    for method, limit in (("fused", 32), ("gmm-hist2", 8)):
        export(corpus, folder / method, "--method", method)
        with OpenBundle(folder / method, load_kiosk_key(folder / "key")) as bundle:
            largest = max(len(bundle.part(grant.template)) for grant in bundle.grants()) / 1000
        mean = (folder / method).stat().st_size / len(writers) / 1000
        measured = f"{mean:.1f} KB; the largest template {largest:.1f} KB"
        yield f"Bundle per user, `{method}`", f"{limit} KB", measured, max(mean, largest) <= limit

    quarter = export(enrolment_folder(writers, folder / "quarter", 250), folder / "quarter.bundle")
    people = enrolment_folder(writers, folder / "all", 1000)
    full = export(people, folder / "all.bundle")
    measured = f"{quarter:.0f} s, {full:.0f} s on {os.cpu_count()} cores"
    yield "Export of 250 and 1,000 users", "linear", measured, full <= 4.4 * quarter
    newer = writers[0].genuine[5]
    shutil.copyfile(newer, people / "user0" / f"5{newer.suffix}")
    again = export(people, folder / "all.bundle")
    yield (
        "Export after one of 1,000 changes",
        "under a tenth",
        f"{again:.1f} s: {again / full:.3f}",
        again < full / 10,
    )
