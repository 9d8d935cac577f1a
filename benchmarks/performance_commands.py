"""`export`, `score` and `evaluate` as a person runs them, beside the first release."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.performance_export import enrolment_folder

RELEASE = "0ea5ede"
CHECKOUT = Path(__file__).parents[1]
EXPORTED = 200
EVALUATED = 20
TARGET = 2.5  # 4 for the same measures; the default now takes twice as many


def released(folder):
    """The environment in which `python -m edgesig` is that release."""
    source = folder / "released"
    source.mkdir()
    archive = subprocess.check_output(
        ["git", "archive", RELEASE, "edgesig", "firmware_io", "models"], cwd=CHECKOUT
    )
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    (source / "models").rename(source / "edgesig" / "models")
    subprocess.run([sys.executable, "-m", "compileall", "-q", source], check=True)
    return {"PYTHONPATH": str(source)}


def copied(writers, target, count):
    for number in range(count):
        writer, own = writers[number % len(writers)], target / f"w{number}"
        (own / "forged").mkdir(parents=True)
        for index, path in enumerate(writer.genuine):
            shutil.copy(path, own / f"{index}{path.suffix}")
        for index, path in enumerate(writer.forged):
            shutil.copy(path, own / "forged" / f"{index}{path.suffix}")
    return target


def measure(writers, folder):
    people = enrolment_folder(writers, folder / "people", EXPORTED)
    corpus = copied(writers, folder / "corpus", EVALUATED)
    files = [path for writer in writers[:10] for path in (*writer.genuine[5:], *writer.forged)]
    key = ["--key", "site.key"]
    commands = {
        f"`export`, {EXPORTED} users": ["export", people, "-o", "site.bundle", *key],
        f"`score`, {len(files)} files": ["score", "site.bundle", "user0", *files, *key],
        f"`evaluate`, {EVALUATED} writers": ["evaluate", corpus],
    }
    versions = {"then": released(folder), "now": {}}
    for name, arguments in commands.items():
        seconds = {}
        for version, environment in versions.items():
            (place := folder / version).mkdir(exist_ok=True)
            environment = os.environ | environment | {"XDG_CACHE_HOME": str(place)}
            began = time.perf_counter()
            command = [sys.executable, "-m", "edgesig", *arguments]
            subprocess.run(command, cwd=place, env=environment, check=True, capture_output=True)
            seconds[version] = time.perf_counter() - began
        gain = seconds["then"] / seconds["now"]
        measured = f"{seconds['now']:.2f} s against {seconds['then']:.2f} s: {gain:.1f} times"
        yield name, f"{TARGET} times as fast as 0.1.0", measured, gain >= TARGET
