"""Small corpora of generated writers, and the workstation's commands run in this process."""

import json

from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.training.corpus import Writer


def generated_writers(count, genuine=8, forged=3):
    writers = [GeneratedWriter(seed) for seed in range(count)]
    return [
        Writer(f"w{n}", tuple(map(w.genuine, range(genuine))), tuple(map(w.forged, range(forged))))
        for n, w in enumerate(writers)
    ]


def corpus_folder(path, names, genuine=10, forged=3):
    """Each writer's seed is their place among the names."""
    return write_enrolment_folder(path, {name: seed for seed, name in enumerate(names)}, genuine, forged)


def run(cache, *arguments, exit_code=0):
    """On one core, with `cache` for what an interrupted run leaves."""
    environment = {"XDG_CACHE_HOME": str(cache), "LOKY_MAX_CPU_COUNT": "1"}
    result = CliRunner().invoke(cli, list(map(str, arguments)), env=environment, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def run_json(cache, *arguments):
    return json.loads(run(cache, *arguments, "--json").stdout)
