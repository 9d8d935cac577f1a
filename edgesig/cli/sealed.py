"""Lets every command that takes a site's folder take a sealed site in its place."""

import functools
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from edgesig.cli.output import SHOWN_AS
from edgesig.cli.passphrases import passphrase_of


def opens_sealed_sites(command: click.Command) -> click.Command:
    """For a command whose parameters are called `folder` and, if it needs KEY, `key_path`."""
    run = command.callback
    if run is None or "folder" not in [parameter.name for parameter in command.params]:
        return command

    @functools.wraps(run)
    def run_opened(**arguments: Any) -> Any:
        from edgesig.site.recovery import sealing

        site = arguments["folder"]
        if site is None or not sealing.is_sealed(Path(site)):
            return run(**arguments)
        with unsealed(Path(site), passphrase_of(Path(site)), sealing.opened) as (folder, key_path):
            swapped = {"folder": folder, "key_path": key_path}
            return run(**{name: swapped.get(name, given) for name, given in arguments.items()})

    opening = copy(command)
    opening.callback = run_opened
    return opening


@contextmanager
def unsealed(
    site: Path, passphrase: str, opener: Callable[[Path, str], AbstractContextManager[tuple[Path, Path]]]
) -> Iterator[tuple[Path, Path]]:
    """The folder and KEY in memory, for the length of a command."""
    context = click.get_current_context()
    if context.get_parameter_source("key_path") is ParameterSource.COMMANDLINE:
        raise click.UsageError("a sealed site holds its own key; leave out --key")
    with opener(site, passphrase) as (folder, key_path):
        context.with_resource(_stopping_as_by_ctrl_c())
        context.meta[SHOWN_AS] = (str(folder), str(site))  # advice must name what outlasts this command
        yield folder, key_path


@contextmanager
def _stopping_as_by_ctrl_c() -> Iterator[None]:
    """So that the last changes are sealed when a terminal closes or the machine shuts down."""
    stops = (signal.SIGTERM, signal.SIGHUP)

    def interrupt_once(*_: object) -> None:
        for stop in stops:  # a closing terminal hangs up twice
            signal.signal(stop, signal.SIG_IGN)
        raise KeyboardInterrupt

    handlers = {stop: signal.signal(stop, interrupt_once) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
