"""Passes what one door knows to the others: learnt ink, by way of the folder, and accepted signatures."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.reader import Bundle, BundleError
from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import user_of_folder
from edgesig.formats.folders import user_folders
from edgesig.matching.learning import MAX_LEARNT, is_near_miss, unpack_learnt
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import Template
from edgesig.names import user_name
from edgesig.protocol import admin
from edgesig.protocol.admin import InkState, KeptInk, Profile, Teach, Unlearn
from edgesig.site.doors import is_first_release
from edgesig.site.holdings import published_bundles
from edgesig.site.learnt import Learnt, LearntInk, learnt_folders, load_learnt, remove_learnt, save_learnt
from edgesig.site.register import Register
from edgesig.site.results import Tell
from edgesig.site.settings import Site
from edgesig.site.visits import Visit, batches

Each = Callable[[Callable[[Visit], Any]], dict[str, Any]]  # `Contact.each`
FindTemplate = Callable[[str, str], tuple[Recipe, Template] | None]  # by name and enrolment


def share_profiles(each: Each) -> None:
    """So that a signature accepted at one door is a replay at all."""

    def fetch(visit: Visit) -> set[tuple[str, bytes]]:
        pages = () if is_first_release(visit.status) else visit.admin.follow(admin.Accepted())
        return {(one.user, one.profile) for page in pages for one in page.profiles}

    def give(visit: Visit) -> None:
        if visit.door in known and not is_first_release(visit.status):
            missing = sorted(pair for pair in everything - known[visit.door] if pair[0] in visit.record.holds)
            for batch in batches(missing):
                visit.admin.ask(admin.Remember([Profile(*pair) for pair in batch]))

    known = each(fetch)
    everything = set[tuple[str, bytes]]().union(*known.values())
    each(give)


def share_learnt(site: Site, key: SiteKey, register: Register, each: Each, note: Tell) -> None:
    homes = {user_name(user_of_folder(home.name)): home for home in learnt_folders(site.folder)}
    if not site.learning:
        for home in homes.values():
            remove_learnt(home)
        each(_settled)
        return
    enrolments = {
        name: known.enrolment for name, known in register.people.items() if name not in register.leavers
    }
    stored = {name: load_learnt(home, enrolments.get(name) or None) for name, home in homes.items()}
    rows: dict[str, dict[str, list[KeptInk]]] = each(lambda visit: _fetch(visit, stored))
    with published_templates(site, key) as find_template:
        for user in {*stored, *(user for own in rows.values() for user in own)}:
            if not (enrolment := enrolments.get(user)):
                continue
            learnt = stored.setdefault(user, Learnt(enrolment))
            for door in rows:
                for refused in _merge(learnt, door, rows[door].get(user, []), find_template):
                    note(f"{user}: a signature learnt at {door} is unlike theirs, and was undone ({refused})")
            for home in [homes[user]] if user in homes else user_folders(site.folder, user)[:1]:
                save_learnt(home, learnt)
    each(lambda visit: _teach(visit, stored, rows[visit.door]) if visit.door in rows else None)


@contextmanager
def published_templates(site: Site, key: SiteKey) -> Iterator[FindTemplate]:
    def find(user: str, enrolment: str) -> tuple[Recipe, Template] | None:
        for bundle in bundles:
            if (person := bundle.find(user)) and person.signs and person.enrolment == enrolment:
                return bundle.recipe, person.template()
        return None

    with ExitStack() as opened:
        bundles = []
        for path in published_bundles(site.folder).values():
            with suppress(BundleError):
                bundles.append(opened.enter_context(Bundle(path, key)))
        yield find


def _fetch(visit: Visit, stored: dict[str, Learnt]) -> dict[str, list[KeptInk]]:
    """Ink comes only for those of whom there is something new."""
    rows: dict[str, list[KeptInk]] = defaultdict(list)
    if is_first_release(visit.status):
        return rows
    for span in list(visit.record.unlearn):
        visit.admin.ask(span)
        visit.record.unlearn.remove(span)
    for page in visit.admin.follow(admin.Learnt()):
        for row in page.inks:
            rows[row.user].append(row)
    for user, own in rows.items():
        seen = {each.id for each in stored[user].inks} if user in stored else set()
        if any(row.in_use and row.attempt not in seen for row in own):
            own[:] = [row for page in visit.admin.follow(admin.Learnt(user, ink=True)) for row in page.inks]
    return rows


def _merge(learnt: Learnt, door: str, rows: list[KeptInk], find_template: FindTemplate) -> list[str]:
    """Names the ink that fails the check: a door that was tampered with must not teach the others."""
    rows = [row for row in rows if row.enrolment == learnt.enrolment and row.state is not InkState.HELD]
    seen, refused = {each.id for each in learnt.inks}, []
    new = [row for row in rows if row.attempt not in seen]
    found = find_template(new[0].user, learnt.enrolment) if new else None
    for row in new if found else ():
        learnt.inks.append(LearntInk(row.attempt, row.time, door, row.vouched, ink=row.ink))
        if found and row.ink and not _is_theirs(*found, row.ink):
            refused.append(row.attempt)
    learnt.undo(Unlearn(attempts=refused + [row.attempt for row in rows if row.state is InkState.UNDONE]))
    learnt.inks.sort(key=lambda each: each.time)
    for older in [each for each in learnt.inks if each.ink][:-MAX_LEARNT]:
        older.ink = None
    return refused


def _is_theirs(recipe: Recipe, template: Template, packed: bytes) -> bool:
    try:
        return is_near_miss(recipe, template, unpack_learnt(packed))
    except (EdgesigError, ValueError):
        return False


def _teach(visit: Visit, stored: dict[str, Learnt], rows: dict[str, list[KeptInk]]) -> None:
    for user, learnt in () if is_first_release(visit.status) else stored.items():
        if user not in visit.record.holds or visit.record.holds[user].enrolment != learnt.enrolment:
            continue
        own = [row for row in rows.get(user, []) if row.state is InkState.LEARNT]
        if undone := [
            each.id for each in learnt.inks if each.undone and any(r.attempt == each.id for r in own)
        ]:
            visit.admin.ask(Unlearn(user, attempts=undone))
        wanted = learnt.in_use(user)
        if {ink.attempt for ink in wanted} - {row.attempt for row in own if row.in_use}:
            visit.admin.ask(Teach(user, wanted, [each.id for each in learnt.inks if not each.ink]))
    visit.record.lacks_learnt = False


def _settled(visit: Visit) -> None:
    visit.record.lacks_learnt, visit.record.unlearn = False, []
