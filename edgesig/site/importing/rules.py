"""The doors and their rules, as site.toml and the doors' files have them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.site.changes import describe_edit
from edgesig.site.database import Site
from edgesig.site.importing.door_files import KINDS, door_file, edited_text
from edgesig.site.model import Door
from edgesig.site.results import Change, Problem, cause_of
from edgesig.site.settings import SITE_NAME, SiteToml, read_settings

# The settings that a door itself follows. The others only say how to read the roster.
DOOR_RULES = (
    "method",
    "recipe",
    "security",
    "learning",
    "language",
    "log_days",
    "hold_log",
    "timezone",
    "holidays",
)


@dataclass(frozen=True)
class RuleChange:
    changes: list[Change]
    apply: Callable[[], None]
    needs_accept: bool = False


@dataclass
class ProposedRules:
    settings: SiteToml | None = None  # None: site.toml is unclear
    new_settings: RuleChange | None = None
    new_files: list[RuleChange] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def changes(self) -> list[Change]:
        return [change for each in (self.new_settings, *self.new_files) if each for change in each.changes]


def read_rules(site: Site) -> ProposedRules:
    """Hosts count at once, since a withdrawal must reach them. All else waits for `publish`."""
    rules = ProposedRules()
    try:
        rules.settings = settings = read_settings(site.folder)
    except (EdgesigError, OSError) as error:
        rules.problems.append(Problem(cause_of(error), stops_all_gains=True))
    else:
        _take_hosts(site, settings, rules)
        changes = list(_setting_changes(site, settings))
        rules.new_settings = RuleChange(changes, partial(site.update_state, settings=settings))
    for door in [] if site.is_temporary else site.doors.each():
        for kind in KINDS:
            try:
                _propose_file(site, rules, door, kind)
            except (EdgesigError, OSError) as error:
                rules.problems.append(Problem(cause_of(error)))
    return rules


def _take_hosts(site: Site, settings: SiteToml, rules: ProposedRules) -> None:
    for name, host in settings.doors.items():
        door = site.doors.get(name) or Door(name, host)
        site.doors.put(name, replace(door, host=host, is_listed=True))
    for door in site.doors.each():
        if door.name in settings.doors:
            continue
        if door.host and not (door.status or door.sequence or door.issued):  # it was never in service
            site.doors.remove(door.name)
            continue
        site.update_door(door.name, is_listed=False)
        text = f"{door.name}: is not in {SITE_NAME}, but may still admit people; put it back"
        rules.problems.append(Problem(text, hint=f"or run `edgesig retire {door.name} {site.folder}`"))


def _setting_changes(site: Site, new: SiteToml) -> Iterator[Change]:
    old = site.state.settings
    for door in site.doors.each():
        texts = [
            f"{name} is now {_shown(getattr(new, name))}"
            for name in DOOR_RULES
            if getattr(old, name) != getattr(new, name)
        ]
        if old.refuses_pins(door.name) != (refuses := new.refuses_pins(door.name)):
            texts.append("now refuses PINs" if refuses else "now takes PINs")
        yield from (Change(door.name, None, text, True, False) for text in texts if door.is_published)


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value)) or "none"
    return "the default" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _propose_file(site: Site, rules: ProposedRules, door: Door, kind: str) -> None:
    if (text := edited_text(site, door, kind)) is None:
        return
    present, agreed = getattr(door.files, kind), getattr(door.folder_files, kind)
    if is_conflict := agreed not in (None, present):
        problem = f"{door_file(site.folder, door.name, kind)}: changed both here and on the kiosk"
        hint = "delete this file to keep the kiosk's, or use `publish --accept`"
        rules.problems.append(Problem(problem, hint=hint, needs_accept=True))

    def apply() -> None:
        site.update_door(door.name, files=replace(site.doors[door.name].files, **{kind: text}))

    change = Change(door.name, None, f"{kind}: {describe_edit(present, text)}", True, False)
    rules.new_files.append(RuleChange([change], apply, is_conflict))
