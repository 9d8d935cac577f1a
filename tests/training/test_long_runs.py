import os
import pickle
import shutil
import stat

import pytest
from distributed import LocalCluster, get_task_stream

from edgesig.training.evaluation import assessment, trials
from edgesig.training.journal import resumable
from edgesig.training.parallel import run_all
from tests.support.workstation import run, run_json

METHOD = ("--method", "global-gmm")


class Scorer:
    """Counts the episodes that are scored, and presses Ctrl-C when it has none left."""

    def __init__(self, monkeypatch):
        self.scored, self.left = 0, None
        for module, name in ((trials, "run_episode"), (assessment, "outcomes_of_recipe")):
            monkeypatch.setattr(module, name, self.counting(getattr(module, name)))

    def counting(self, real):
        def score_episode(*arguments):
            if self.scored == self.left:
                raise KeyboardInterrupt
            self.scored += 1
            return real(*arguments)

        return score_episode

    def interrupt(self, after, cache, *arguments):
        self.scored, self.left = 0, after
        run(cache, *arguments, exit_code=3)
        self.scored, self.left = 0, None


@pytest.mark.parametrize("command", ["evaluate", "select"])
def test_an_interrupted_run_resumes_to_the_same_result(tmp_path, corpus, monkeypatch, command):
    arguments = [command, corpus, *METHOD]
    if command == "select":
        arguments += ["--size", 2, "-o", tmp_path / "site.json"]
    scorer = Scorer(monkeypatch)
    whole, episodes = run_json(tmp_path, *arguments), scorer.scored
    scorer.interrupt(3, tmp_path, *arguments)

    (journal,) = (tmp_path / "edgesig").iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (journal.parent, journal)] == [0o700, 0o600]
    assert not any(word in journal.read_bytes() for word in (b"alice", b"carol", b"Ink", bytes(corpus)))

    assert run_json(tmp_path, *arguments) == whole
    assert scorer.scored == episodes - 3
    assert not journal.exists()


def test_changed_files_or_options_start_afresh(tmp_path, corpus, monkeypatch):
    folder, scorer = shutil.copytree(corpus, tmp_path / "people"), Scorer(monkeypatch)
    scorer.interrupt(3, tmp_path, "evaluate", folder, *METHOD)
    run(tmp_path, "evaluate", folder, *METHOD, "--components", 1)
    shutil.copy(folder / "bob" / "9.csv", folder / "alice" / "9.csv")
    run(tmp_path, "evaluate", folder, *METHOD)
    assert scorer.scored == 8


def test_a_journal_cut_at_any_byte_still_gives_right_results(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    journal = tmp_path / "edgesig" / "key.journal"
    with resumable("key"):
        list(run_all(str, range(3), ""))
        content = journal.read_bytes()
    for length in range(len(content)):
        journal.write_bytes(content[:length])
        with resumable("key"):
            assert list(run_all(str, range(3), "")) == ["0", "1", "2"]
            assert journal.read_bytes() == content


def test_an_abandoned_journal_is_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "edgesig").mkdir()
    old, recent = (tmp_path / "edgesig" / f"{name}.journal" for name in ("old", "recent"))
    for path in (old, recent):
        path.write_bytes(pickle.dumps((0, 0, None)))
    os.utime(old, (0, 0))
    with resumable("key"):
        assert (old.exists(), recent.exists()) == (False, True)


def test_a_run_completes_where_no_journal_can_be_kept(tmp_path, corpus):
    (tmp_path / "edgesig").touch()
    assert "cannot resume" in run(tmp_path, "evaluate", corpus, *METHOD).stderr


def test_a_cluster_gives_the_same_numbers(tmp_path, corpus):
    recipe = tmp_path / "site.json"
    arguments = ["select", corpus, *METHOD, "--size", 2, "-o", recipe]
    here = run_json(tmp_path, *arguments), recipe.read_text()
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        cluster.get_client() as client,
        get_task_stream(client) as tasks,
    ):
        there = run_json(tmp_path, *arguments, "--cluster", cluster.scheduler_address), recipe.read_text()
    assert tasks.data
    assert there == here


def test_a_cluster_without_workers_is_refused(tmp_path, corpus, monkeypatch):
    monkeypatch.setattr("edgesig.training.parallel.CONNECT_SECONDS", 1)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        result = run(tmp_path, "evaluate", corpus, "--cluster", cluster.scheduler_address, exit_code=3)
        assert cluster.scheduler_address in result.stderr
