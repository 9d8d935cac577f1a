from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.demo.generated import GeneratedWriter


def test_the_demo_lets_the_owner_in_and_keeps_the_forger_out():
    result = CliRunner().invoke(cli, ["demo"])
    assert result.exit_code == 0, result.output
    assert "method fused" in result.stdout
    assert result.stdout.index("door opens") < result.stdout.index("door stays shut")


def test_the_demo_fails_if_the_forger_gets_in(monkeypatch):
    monkeypatch.setattr(GeneratedWriter, "forged", lambda writer, n: writer.genuine(9))
    result = CliRunner().invoke(cli, ["demo"])
    assert result.exit_code == 3 and "should have been no_match" in result.stderr
