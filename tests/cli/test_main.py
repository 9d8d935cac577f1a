import click
import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli, refuse_repeated_options


def single_options(command=cli, path=()):
    """Every option of every command that takes one value."""
    for each in command.params:
        if isinstance(each, click.Option) and not (each.multiple or each.is_flag or each.count):
            yield path, each
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from single_options(command.get_command(context, name), (*path, name))


def refusal(*arguments):
    result = CliRunner().invoke(
        cli, [*arguments, "--help"]
    )  # so that a command that is let through does nothing
    assert result.exit_code == 2, arguments
    return result.stderr


def test_no_command_drops_a_repeated_option():
    options = list(single_options())
    assert len(options) > 50
    for path, option in options:
        first, second = (["1"] * option.nargs, ["2"] * option.nargs)
        said = refusal(*path, option.opts[0], *first, option.opts[-1], *second)
        assert f"{option.opts[-1]} can be given only once" in said


def test_opposite_flags_and_an_option_on_both_sides_of_a_subcommand_are_refused():
    assert "--angles/--no-angles can be given only once" in refusal("select", "--angles", "--no-angles")
    assert "only once" in refusal("door", "--config=a.toml", "test", "--config=b.toml")


@pytest.mark.parametrize(
    "arguments",
    [["--json", "--json"], ["--method", "dtw", "--method", "fused"], ["--", "--scores", "--scores"]],
)
def test_a_repeat_that_loses_nothing_is_allowed(arguments):
    command = cli.get_command(click.Context(cli), "evaluate")
    assert refuse_repeated_options(click.Context(command), arguments) is None
