import pytest

from tests.support.workstation import corpus_folder


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return corpus_folder(tmp_path_factory.mktemp("corpus"), ["alice", "bob", "carol", "dave"])
