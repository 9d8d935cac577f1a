import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.demo.generated import write_enrolment_folder


@pytest.fixture
def edgesig(tmp_path, monkeypatch):
    """Runs a command in a folder that holds people/al and people/bo, with a home of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("EDGESIG_KEY", raising=False)
    write_enrolment_folder(tmp_path / "people", {"al": 1, "bo": 2})

    def run(*arguments, exit_code=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return run


@pytest.fixture
def export(edgesig):
    def run(*options, exit_code=0):
        defaults = {"-o": "site.bundle", "--key": "site.key", "--method": "dtw"}
        missing = [word for pair in defaults.items() if pair[0] not in options for word in pair]
        return edgesig("export", "people", *missing, *options, exit_code=exit_code)

    return run
