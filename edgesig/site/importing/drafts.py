"""Each person's proposal while the files are being read, and the checks that it has to pass."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from edgesig.bundle.schedule import Schedule
from edgesig.names import badge_name
from edgesig.protocol.tombstones import Tombstone, Withdrawn
from edgesig.site.database import Site
from edgesig.site.importing.cells import badge_fault, may_have_lost_digits
from edgesig.site.importing.columns import HAS_LEFT
from edgesig.site.importing.roster import ROSTER_NAME, RosterLine
from edgesig.site.importing.signatures import MIN_SHARED, enrolment_id, owners_of
from edgesig.site.likely import Spellings, did_you_mean
from edgesig.site.model import Access, Doubt, Person, Proposal, Readmission, RosterEntry, template_key
from edgesig.site.results import Problem
from edgesig.site.withdrawing import are_replacements

IF_RIGHT = "if it is right, use `publish --accept`"
_MARK = re.compile(r"[#*!?~_/(\[]")  # beside a name, as in `#bob` or `bob (gone)`


@dataclass(slots=True)
class Draft:
    person: Person
    entry: RosterEntry
    lines: list[RosterLine]
    where: str  # the roster's path
    folder: str | None
    files: tuple[str, ...]
    doors: dict[str, Schedule] = field(default_factory=dict)
    badges: list[str] = field(default_factory=list)
    doubt: Doubt | None = None
    is_suspended: bool = False
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def enrolment(self) -> str | None:
        if self.files == self.person.files and self.person.granted.enrolment:
            return self.person.granted.enrolment
        return enrolment_id(self.files) if self.files else None

    @property
    def proposal(self) -> Proposal:
        access = Access(tuple(self.badges), self.doors, self.enrolment)
        return Proposal(self.entry, access, self.folder, self.files, self.doubt, self.is_suspended)

    def report(self, text: str, doubt: Doubt | None, hint: str = "", row: int | None = None) -> None:
        """`row` is the place among their rows that the text is about."""
        text = f"{self.entry.name}: {text}"
        if row is not None and row < len(self.lines):
            text = f"{self.where}: line {self.lines[row].numbers[-1]}: {text}"
        self.problems.append(Problem(text, self.person.id, hint, needs_accept=doubt is Doubt.NEEDS_ACCEPT))
        self.hold(doubt)

    def refuse_files(self, text: str, hint: str = "") -> None:
        """A fault in their folder gains them nothing, and takes from them only what has left it."""
        earlier = self.person.files
        has_earlier = self.files != earlier and self.person.granted.enrolment and {*earlier} & {*self.files}
        self.files = earlier if has_earlier else ()
        outcome = "their earlier signatures count" if has_earlier else "no door has their signatures"
        self.report(f"{text}; {outcome} until that is mended", None, hint)

    def hold(self, doubt: Doubt | None) -> None:
        self.doubt = self.doubt if self.doubt is Doubt.UNCLEAR else doubt or self.doubt

    def keep_out(self) -> None:
        """Only for as long as the files give cause."""
        self.is_suspended, self.doubt = True, Doubt.UNCLEAR


def check_badges(site: Site, drafts: list[Draft]) -> None:
    """Fills in each draft's badges. A call gives a name or a badge, so each must lead to one person."""
    holders: dict[str, dict[str, Draft]] = defaultdict(dict)  # by badge, and then by person
    for draft in sorted(drafts, key=lambda draft: draft.person.readmission is not None):
        for row in draft.entry.rows:
            if "badge" in row:
                own = holders[badge_name(row["badge"])]
                if draft.person.readmission and (other := _other_than(draft, own)):
                    _drop_reissued_badge(draft, row["badge"], other)
                else:
                    own[draft.person.id] = draft
    names = {badge_name(d.entry.name) if d.entry.name.isdigit() else d.entry.name: d for d in drafts}
    for draft in drafts:
        for place, row in enumerate(draft.entry.rows):
            if "badge" in row:
                spelling = badge_name(row["badge"])
                named = names.get(spelling) or names.get(row["badge"]) or draft
                _take_badge(site, draft, place, _other_than(draft, holders[spelling]), named)


def _other_than(draft: Draft, holders: dict[str, Draft]) -> Draft | None:
    """The first is enough. A spreadsheet that rounds long numbers can give everyone the same badge."""
    for holder in holders.values():
        if holder is not draft:
            return holder
    return None


def _drop_reissued_badge(draft: Draft, badge: str, holder: Draft) -> None:
    rows = ({c: text for c, text in row.items() if (c, text) != ("badge", badge)} for row in draft.entry.rows)
    draft.entry = RosterEntry(draft.entry.name, tuple(rows))
    draft.warnings.append(
        f"{draft.entry.name}: comes back without '{badge}', which is {holder.entry.name}'s now"
    )


def _take_badge(site: Site, draft: Draft, place: int, other: Draft | None, named: Draft) -> None:
    badge, granted = draft.entry.rows[place]["badge"], draft.person.granted.badges
    is_granted = badge in granted or badge_name(badge) in map(badge_name, granted)
    if fault := badge_fault(badge):
        draft.report(fault, Doubt.UNCLEAR, row=place)
        whole = badge.replace(",", ".").rstrip("0").removesuffix(".")  # 417.0 stays the 00417 that it was
        draft.badges += [old for old in granted if whole.isdigit() and badge_name(old) == badge_name(whole)]
    elif other:
        text = f"the badge '{badge}' is given twice, also to '{other.entry.name}', and opens nothing"
        draft.report(text, Doubt.UNCLEAR, row=place)
    elif named is not draft:
        draft.report(f"the badge '{badge}' is also another user's name", Doubt.UNCLEAR, row=place)
    elif all(badge_name(badge) != badge_name(taken) for taken in draft.badges):
        draft.badges.append(badge)
        if against := site.tombstones.against_badge(badge, draft.person.id):
            _note_withdrawn(site, draft, f"the badge '{badge}'", against, is_granted, "give them another")
        elif may_have_lost_digits(badge) and not is_granted:
            text = f"the badge '{badge}' ends as if a spreadsheet had kept only 15 of its digits"
            draft.report(text, Doubt.NEEDS_ACCEPT, IF_RIGHT, place)


def check_limits_are_kept(draft: Draft, columns: Collection[str]) -> None:
    """An export that leaves out a whole column of dates or hours does not mean to lift them."""
    if draft.doors == draft.person.granted.doors or not draft.lines:
        return
    had, has = (
        {column for row in entry.rows for column in row} for entry in (draft.person.entry, draft.entry)
    )
    for column in sorted({"from", "until", "hours"} & had - has - {*columns}):
        text = f"{ROSTER_NAME} no longer has the column '{column}', which limited their access"
        draft.report(text, Doubt.NEEDS_ACCEPT, IF_RIGHT)


def check_is_the_same_person(draft: Draft) -> None:
    """Only lines of the file are in doubt. At the console, staff choose the person themselves."""
    person, name = draft.person, draft.entry.name
    if not (draft.lines and draft.entry.rows and (person.files or person.granted.pin)):
        return
    if name == draft.lines[0].user != person.name and person.name in name:
        added = name.replace(person.name, " ").lower()
        if _MARK.search(added) or HAS_LEFT.search(added):
            text = f"may be {person.name} marked as a leaver, who is kept out until that is explained"
            draft.report(text, Doubt.NEEDS_ACCEPT, "for a new name, use `publish --accept`; else revoke them")
            draft.is_suspended = True
    was_removed = not (person.entry.rows or person.granted.badges or person.readmission or draft.lines[0].id)
    former = {*map(badge_name, person.former_badges)} if was_removed else set()
    if former and draft.files == person.files and former.isdisjoint(map(badge_name, draft.badges)):
        hint = "if it is the same person, use `publish --accept`; else use `enroll --replace`"
        draft.report(f"has another badge than the {name} whose row was removed", Doubt.NEEDS_ACCEPT, hint)


def check_signatures(site: Site, drafts: list[Draft], builder: str, allows_copies: bool) -> None:
    claimed: dict[str, str] = {}  # who first had each new file in this reading
    for draft in drafts:
        if draft.person.readmission is Readmission.IF_UNCHANGED:
            _check_is_unchanged(draft)
        if draft.files and draft.files != draft.person.files:
            _check_are_their_own(site, draft, claimed, allows_copies)
        if draft.doors:
            _check_template(site, draft, builder)
        against = site.tombstones.naming(Withdrawn.ENROLMENT, draft.enrolment or "")
        if against and not draft.person.readmission:
            is_granted = draft.enrolment == draft.person.granted.enrolment
            _note_withdrawn(site, draft, "this set of signatures", against, is_granted, "enrol them anew")


def _check_is_unchanged(draft: Draft) -> None:
    person = draft.person
    new_badges = {*map(badge_name, draft.badges)} - {*map(badge_name, person.granted.badges)}
    if draft.files != person.files or (new_badges and person.granted.doors):
        draft.report(
            f"has signatures of the {person.name} who left, beside other signatures or a new badge",
            Doubt.UNCLEAR,
            "use `enroll --replace` or, if they are back, `revoke --lift --same-person --site`",
        )


def _check_are_their_own(site: Site, draft: Draft, claimed: dict[str, str], allows_copies: bool) -> None:
    """One set of signatures is one person's, or someone could be both of a two-person door's people."""
    earlier = [claimed.setdefault(digest, draft.person.id) for digest in {*draft.files} - {""}]
    owners = owners_of(site, draft.files) + [each for each in earlier if earlier.count(each) >= MIN_SHARED]
    others = [owner for owner in owners if owner != draft.person.id]
    if others and (not allows_copies or any(map(site.tombstones.has_left, others))):
        text = f"has the signatures of {_described(site, others[0])}"
        draft.refuse_files(text, "take them out, or use `enroll --replace`")


def _check_template(site: Site, draft: Draft, builder: str) -> None:
    built, granted = site.templates.get(template_key(builder, draft.enrolment)), draft.person.granted
    if built and built.fault:
        draft.refuse_files(built.fault)
    elif built and built.is_too_variable and not site.is_temporary:  # a bare export has nobody to ask
        is_in_service = granted.doors and granted.enrolment == draft.enrolment
        if not (is_in_service or draft.enrolment in site.state.accepted_enrolments):
            hint = "use `enroll --replace` or, to let them in all the same, `publish --accept`"
            draft.report("their signatures are too variable to protect a door", Doubt.NEEDS_ACCEPT, hint)


def _described(site: Site, person: str) -> str:
    if person not in site.people:
        return "someone who was erased, or left"
    return site.people[person].name + (", who left" if site.tombstones.has_left(person) else "")


def _note_withdrawn(
    site: Site, draft: Draft, what: str, against: list[Tombstone], is_granted: bool, cure: str
) -> None:
    if is_granted:  # a door told of it, so this folder is older than the withdrawal
        draft.warnings.append(f"{draft.entry.name}: {what} was withdrawn, and opens nothing; {cure}")
    elif are_replacements(site, against):
        text = f"{what} was replaced, and opens nothing; the files may be old"
        draft.report(text, Doubt.NEEDS_ACCEPT, "`publish --accept` gives it back")
    else:
        draft.report(f"{what} was withdrawn, and opens nothing; {cure}", Doubt.UNCLEAR)


def check_names(drafts: list[Draft]) -> None:
    """A new row under a misspelt name would leave its real owner without its dates or hours."""
    strays = [d for d in drafts if d.entry.rows and not (d.folder or d.person.granted.pin)]
    enrolled = {draft.entry.name: draft for draft in drafts if draft.folder} if strays else {}
    spellings = Spellings(dict.fromkeys(enrolled, ()))
    unlisted = Spellings({name: () for name, draft in enrolled.items() if not draft.entry.rows})
    for stray in strays:
        text = f"listed in {ROSTER_NAME}, but has no folder of signatures"
        has_own_badge = bool(stray.badges)
        is_limited = any(row.keys() - {"badge", "doors"} for row in stray.entry.rows)
        alike = (
            [] if stray.person.entry.rows else [enrolled[name] for name in spellings.same(stray.entry.name)]
        )
        for meant in (alike := [d for d in alike if not d.entry.rows or (is_limited and not has_own_badge)]):
            stray.report(
                f"{text}{did_you_mean([meant.entry.name])} They are kept out until that is mended",
                Doubt.UNCLEAR,
            )
            meant.keep_out()
        if not alike:
            hint = did_you_mean(unlisted.likely(stray.entry.name)) or "; left out"
            stray.warnings.append(f"{stray.entry.name}: {text}{hint}")
    for draft in drafts:
        if draft.folder and draft.doors and not (draft.files or draft.problems or draft.person.granted.pin):
            draft.report("their folder has no signatures", None)
        if (draft.folder or draft.person.granted.pin) and not (draft.doors or draft.problems or draft.doubt):
            draft.warnings.append(f"{draft.entry.name}: has no door in {ROSTER_NAME}; left out")
