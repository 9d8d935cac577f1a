"""`edgesig watch`."""

import signal
import sys
import threading
from importlib.resources import files
from pathlib import Path

import click

from edgesig.cli.admin import folder_argument, report, say
from edgesig.cli.keys import key_option
from edgesig.cli.output import complain
from edgesig.errors import EdgesigError
from edgesig.notify import notify


def unit_for(folder: Path, key_path: Path) -> str:
    words = [sys.executable, "-m", "edgesig", "watch", folder.absolute(), "--key", key_path.absolute()]
    unit = files("edgesig.systemd").joinpath("user/edgesig-watch.service").read_text(encoding="utf-8")
    return unit.replace("@COMMAND@", " ".join(_quoted(str(word)) for word in words))


def _quoted(word: str) -> str:
    """systemd gives each of these characters a meaning, even between quotes."""
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"}
    return f'"{word.translate(str.maketrans(escapes))}"'


def watch(folder: Path, key_path: Path) -> None:
    from edgesig.site.status import present_troubles
    from edgesig.site.watching.rounds import Rounds, fault_of
    from edgesig.site.watching.watcher import Watcher

    stopping, rounds = threading.Event(), Rounds(folder, key_path)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stopping.set())
    with Watcher(folder, key_path, rounds):
        notify("READY=1")
        say([f"watching {folder}"])
        told: list[str] = []
        while not stopping.wait(1):
            try:
                troubles = [*present_troubles(folder), *filter(None, [rounds.fault])]
            except (EdgesigError, OSError) as error:
                troubles = [*told, fault_of(error)]
            troubles = [*dict.fromkeys(troubles)]
            say(line for line in troubles if line not in told)
            say(f"no longer: {line}" for line in told if line not in troubles)
            told = troubles


@click.command()
@folder_argument
@key_option
@click.option("--test", is_flag=True, help="Only send a test message to each address in `notify`.")
@click.option("--unit", is_flag=True, help="Only print a systemd user unit that runs this command.")
def command(folder: Path, key_path: Path, test: bool, unit: bool) -> None:
    """Sync with the doors of the site DIR and send its alarms, until Ctrl-C.

    The console does the same while it runs. Alarms go to the Apprise URLs that `notify` lists in site.toml.
    """
    from edgesig.site.keys import site_key
    from edgesig.site.opening import open_site
    from edgesig.site.operations import refresh, require_doors
    from edgesig.site.recovery.sealing import is_opened
    from edgesig.site.watching.notifying import addresses, send_test

    if test:
        report(send_test(folder), lambda _: ["sent"], as_json=False)
        return
    with open_site(folder) as site:
        require_doors(site, refresh(site))
        if site_key(site, key_path) is None:
            raise EdgesigError(f"{key_path}: not the site's key, without which some alarms would go unseen")
        if not addresses(site):
            complain('alarms are sent nowhere until site.toml has notify = ["URL"] above [doors]')
    if unit and is_opened(folder):
        raise EdgesigError("a sealed site needs its passphrase, so no service can watch it")
    if unit:
        click.echo(unit_for(folder, key_path), nl=False)
    else:
        watch(folder, key_path)
