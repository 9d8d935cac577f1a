"""The manual page and shell completion, from the commands' own help."""

import inspect
from collections.abc import Iterator

import click
from click.shell_completion import get_completion_class

from edgesig.cli.main import cli

COMPLETIONS = {
    "bash": "bash-completion/completions/edgesig",
    "zsh": "zsh/vendor-completions/_edgesig",
    "fish": "fish/vendor_completions.d/edgesig.fish",
}
FILES = {
    "/etc/edgesig/": "The settings of the daemon, the door controller and the terminal page.",
    "/var/lib/edgesig/": "The kiosk's keys, bundle, locks and log.",
    "/run/edgesig/verifier.sock": "Where controllers ask for verdicts.",
    "/usr/share/doc/edgesig/": "The full manual. Start with README.md.",
}


def completion(shell: str) -> str:
    return get_completion_class(shell)(cli, {}, "edgesig", "_EDGESIG_COMPLETE").source()


def manual_page(version: str, date: str) -> str:
    lines = [
        f'.TH EDGESIG 1 {date} "edgesig {version}"',
        ".SH NAME",
        r"edgesig \- handwritten signature verification for doors and terminals",
        ".SH SYNOPSIS",
        r"\fBedgesig\fR COMMAND [ARGUMENTS]",
        ".SH COMMANDS",
        *_subcommands(click.Context(cli, info_name="edgesig")),
        ".SH FILES",
        *_definitions(FILES.items()),
    ]
    return "\n".join(lines) + "\n"


def _subcommands(parent: click.Context) -> Iterator[str]:
    for name in parent.command.list_commands(parent):
        command = parent.command.get_command(parent, name)
        if command.hidden:
            continue
        context = click.Context(command, parent, name)
        yield f".SS {_escaped(' '.join([context.command_path, *command.collect_usage_pieces(context)]))}"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            is_verbatim = paragraph.startswith("\b")
            text = _escaped(paragraph.removeprefix("\b\n"))
            yield f".PP\n.nf\n{text}\n.fi" if is_verbatim else f".PP\n{text}"
        yield from _definitions(filter(None, (each.get_help_record(context) for each in command.params)))
        if isinstance(command, click.Group):
            yield from _subcommands(context)


def _definitions(pairs) -> Iterator[str]:
    for term, meaning in pairs:
        yield f".TP\n\\fB{_escaped(term)}\\fR\n{_escaped(meaning)}"


def _escaped(text: str) -> str:
    lines = text.replace("\\", r"\e").replace("-", r"\-").splitlines()
    return "\n".join(rf"\&{line}" for line in lines)  # or a leading dot or quote would be a request
