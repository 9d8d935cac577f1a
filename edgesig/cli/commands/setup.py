"""`edgesig setup`"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import click

import edgesig
from edgesig.cli.output import printable
from edgesig.daemon.config import load_config
from edgesig.errors import EdgesigError
from edgesig.host.system_files import CONTROLLERS_GROUP, UNITS, SystemFiles, require_within_reach
from edgesig.private import write_private
from firmware_io.spec import parse_pen

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--key", type=FILE, help="The kiosk key (KEY.kiosk) to serve with from now on. Needs --bundle.")
@click.option("--bundle", type=FILE, help="A bundle to put in service.")
@click.option("--pen", metavar="PEN", help="The pen, if not the one in the settings (at first: auto).")
@click.option("--controller", metavar="ACCOUNT", multiple=True, help="An account that may ask for verdicts.")
def command(key: Path | None, bundle: Path | None, pen: str | None, controller: tuple[str, ...]) -> None:
    """Make this machine a kiosk: install, enable and start the service.

    Run it as root. Run it again after an upgrade, or to change the key or the pen: it keeps whatever you
    do not name.
    """
    if key and not bundle:
        raise click.UsageError("--key needs --bundle: a new key does not open the bundle in service")

    # Whatever can be refused is refused before anything changes.
    system = SystemFiles(Path("/"))
    if pen is not None:
        parse_pen(pen)
    key_text = _key_that_opens(bundle, key) if key and bundle else None
    _require_root_and_systemd()
    if bundle and not key:
        if not (system.key.exists() and system.key.stat().st_size):
            raise EdgesigError(f"{bundle}: this kiosk has no key yet; add --key KEY.kiosk")
        _key_that_opens(bundle, system.key)
    load_config(None)
    for account in controller:
        _require_account(account)
    require_within_reach(Path(sys.executable))
    require_within_reach(Path(edgesig.__file__).parent)

    os.umask(0o022)
    system.install(Path(sys.executable))
    system.link_command(Path(sysconfig.get_path("scripts"), "edgesig"))
    if pen is not None:
        system.set_pen(pen)
    _run("systemd-sysusers", "edgesig.conf")
    for account in controller:
        _run("usermod", "--append", "--groups", CONTROLLERS_GROUP, "--", account)
    _run("udevadm", "control", "--reload")
    _run("udevadm", "trigger", "--settle", "--subsystem-match=input")
    _run("systemctl", "enable", *UNITS)

    old_key = system.key.read_bytes()
    try:
        _restart_with(system.key, key_text.encode() if key_text else old_key)
        if bundle:
            click.echo(_run(sys.executable, "-I", "-m", "edgesig", "install", "--", str(bundle)), nl=False)
    except EdgesigError:
        if key_text:  # the bundle that stays in service needs the old key
            _restart_with(system.key, old_key)
        raise
    finally:
        os.sync()  # people pull the plug as soon as it works
    click.echo(f"The service is running, and starts at every boot. Its settings are in {system.settings}.")
    for account in controller:
        click.echo(f"{printable(account)} may ask for verdicts from their next login.")
    click.echo("To see what is left to do: sudo edgesig doctor")


def _key_that_opens(bundle: Path, key_path: Path) -> str:
    """The kiosk key as text. Given the site's key, only the part that this door needs."""
    from edgesig.bundle.keys import SiteKey, load_kiosk_key
    from edgesig.bundle.reader import Bundle

    key = load_kiosk_key(key_path)
    with Bundle(bundle, key) as opened:
        opened.authenticate()
        return (key.kiosk_key(opened.door) if isinstance(key, SiteKey) else key).to_text()


def _require_root_and_systemd() -> None:
    if not Path("/run/systemd/system").is_dir():
        raise EdgesigError(
            "setup needs a machine that runs systemd; elsewhere, start `edgesig serve` yourself"
        )
    if os.geteuid() != 0:
        raise EdgesigError("setup changes /etc; run it with sudo")


def _require_account(account: str) -> None:
    import pwd

    try:
        pwd.getpwnam(account)
    except KeyError:
        raise EdgesigError(f"--controller {account}: this machine has no such account") from None


def _restart_with(key_path: Path, key: bytes) -> None:
    write_private(key_path, key)
    _run("systemctl", "restart", *UNITS)


def _run(*arguments: str) -> str:
    done = subprocess.run(arguments, capture_output=True, text=True)
    if done.returncode:
        raise EdgesigError(f"`{' '.join(arguments)}` failed: {' '.join(done.stderr.split())}")
    return done.stdout
