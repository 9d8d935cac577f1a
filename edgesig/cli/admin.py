"""What the administrative commands share: choose the daemons, and print what they answered."""

import functools
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec

from edgesig.bundle.schedule import Schedule
from edgesig.cli.keys import key_option
from edgesig.cli.output import complain, printable, tell
from edgesig.errors import EdgesigError
from edgesig.protocol.admin import Bundle
from edgesig.protocol.varlink import DEFAULT_SOCKET
from edgesig.site.dates import read_period
from edgesig.site.hosts import HERE, checked_host
from edgesig.site.results import Problem, Refusal, SiteReport

if TYPE_CHECKING:
    from edgesig.site.doors import Doors

T = TypeVar("T")

OWED = "; the next contact with it finishes this"


def _hosts(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    try:
        return [checked_host(host.strip()) for text in given for host in text.split(",")]
    except EdgesigError as error:
        raise click.BadParameter(printable(str(error))) from None


socket_option = click.option(
    "--socket",
    type=click.Path(path_type=Path, readable=False),
    help=f"The daemon's socket.  [default: as configured, or {DEFAULT_SOCKET.as_posix()}]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
kiosk_option = click.option(
    "--kiosk", "hosts", metavar="HOST", multiple=True, callback=_hosts, help="A kiosk to reach through ssh."
)
folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, readable=False))
exact_option = click.option(
    "--exact", is_flag=True, help="Take USER as typed, though it resembles someone else."
)
since_option = click.option(
    "--since", metavar="DATE", default="", help="From this day or moment, in local time."
)
until_option = click.option("--until", metavar="DATE", default="", help="Up to this day or moment.")


@dataclass(frozen=True)
class Target:
    """A site, or else kiosks alone."""

    folder: Path | None
    key_path: Path
    doors: "Doors"  # with a site, those besides its own


def doors_of(hosts: Iterable[str] = (), socket: Path | None = None, or_here: bool = False) -> "Doors":
    from edgesig.site.doors import Doors

    named = Doors.of(hosts, socket).hosts if or_here else {host: host for host in hosts}
    return Doors(named, socket, may_ask=sys.stdin.isatty())


def on_doors(command: Callable[..., None]) -> Any:
    """Gives a command --site, --key, --kiosk, --socket and --json. It takes a `Target` and `as_json`."""

    @click.option(
        "--site", "folder", metavar="DIR", type=Path, help="Reach every door of this enrolment folder."
    )
    @key_option
    @kiosk_option
    @socket_option
    @json_option
    @functools.wraps(command)
    def run(
        folder: Path | None, key_path: Path, hosts: list[str], socket: Path | None, **arguments: Any
    ) -> None:
        command(Target(folder, key_path, doors_of(hosts, socket, or_here=folder is None)), **arguments)

    return run


@contextmanager
def with_hints() -> Iterator[None]:
    """Adds to a refusal how the command line gets past it."""
    try:
        yield
    except Refusal as refusal:
        raise EdgesigError(Problem(str(refusal), hint=refusal.hint), refusal.code) from None


def period_of(since: str, until: str) -> Schedule:
    try:
        return read_period(since, until)
    except EdgesigError as error:
        raise click.BadParameter(printable(str(error))) from None


def report(
    outcome: SiteReport[T], show: Callable[[T], Iterable[str]], as_json: bool, advice: str = ""
) -> None:
    """Prints what the doors answered, and then fails unless it is true at all of them."""
    if HERE in outcome.answers:
        answer = outcome.answers[HERE]
        say([as_text(answer)] if as_json else show(answer))
    elif as_json and HERE not in outcome.faults:
        say([as_text({"kiosks": outcome.answers, **failures(outcome)})])
    else:
        say_by_door((door, line) for door, answer in outcome.answers.items() for line in show(answer))
    conclude(outcome, advice)


def failures(outcome: SiteReport[Any]) -> dict[str, object]:
    problems = [*map(str, outcome.problems)]
    return {"failed": outcome.faults, **({"problems": problems} if problems else {})}


def conclude(outcome: SiteReport[Any], advice: str = "") -> None:
    for note in outcome.notes:
        tell(note)
    if HERE in outcome.faults:
        raise EdgesigError(outcome.faults[HERE])
    for line in dict.fromkeys(map(str, outcome.problems)):
        complain(line)
    for door, fault in outcome.faults.items():
        complain(f"{door}: {fault}")
    if outcome.faults:
        raise EdgesigError(f"not done at {', '.join(outcome.faults)}{advice}")
    if outcome.problems:
        raise EdgesigError("not all is done; mend the above, and run this again")


def as_text(data: object) -> str:
    return json.dumps(msgspec.to_builtins(data))


def say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def say_by_door(lines: Iterable[tuple[str, str]]) -> None:
    pairs = list(lines)
    width = max((len(door) for door, _ in pairs), default=0) + 1
    say(f"{door + ':':{width}} {line}" for door, line in pairs)


def table(header: list[str], rows: Iterable[Iterable[object]]) -> list[str]:
    cells = [header, *([printable("-" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def describe_bundle(bundle: Bundle) -> str:
    door = f", door {bundle.door}" if bundle.door else ""
    users = f"{bundle.users} user{'' if bundle.users == 1 else 's'}"
    return f"{users}, method {bundle.method}{door}, sequence {bundle.sequence}"
