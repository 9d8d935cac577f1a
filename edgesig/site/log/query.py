"""Questions to the collected log. They take no lock and ask no door."""

import copy
import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Self

import numpy as np

from edgesig.bundle.keys import load_site_key
from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array
from edgesig.protocol.admin import Tally
from edgesig.site.log.segments import INDEXED, Altered, LogEntry, read_columns, read_entries
from edgesig.site.log.store import CollectedLog, Gap, altered_text, log_folders
from edgesig.site.register import log_revision

CHUNK = 5000  # entries in memory at a time
QUARTER_HOUR = 900  # every time zone's midnight falls on one
CSV_COLUMNS = (
    "time",
    "door",
    "action",
    "user",
    "badge",
    "partner",
    "outcome",
    "reason",
    "peer",
    "attempt",
    "reference",
)
DOOR, USER, BADGE, PARTNER, ACTION, OUTCOME = range(len(INDEXED))


@dataclass(frozen=True)
class Filter:
    user: str | None = None  # a name or a badge
    door: str | None = None
    since: float | None = None
    before: float | None = None
    outcome: str | tuple[str, ...] | None = None

    @property
    def outcomes(self) -> tuple[str, ...]:
        return (self.outcome,) if isinstance(self.outcome, str) else self.outcome or ()

    def admits(self, entry: LogEntry) -> bool:
        return (
            self.user in (None, entry.user, entry.badge, entry.partner)
            and self.door in (None, entry.door)
            and entry.outcome in (self.outcomes or [entry.outcome])
            and self.covers(entry.time)
        )

    def covers(self, moment: float) -> bool:
        return (self.since is None or moment >= self.since) and (self.before is None or moment < self.before)


class Timeline:
    """The entries of all doors in order of time. Only their columns are in memory."""

    def __init__(self, log: CollectedLog, check_all: bool) -> None:
        self._log = log
        self._places: dict[str | None, int] = {None: 0}
        self.gaps = list(log.head.gaps)
        self.was_altered = False
        times, codes, homes = (
            [np.zeros(0)],
            [np.zeros((0, len(INDEXED)), np.int32)],
            [np.zeros((0, 2), np.int32)],
        )
        for number, link in enumerate(log.head.chain):
            try:
                columns = read_columns(log.folder, log.cipher, link.name, check_all)
            except Altered:
                self._note_altered(number)
                continue
            shared = np.array(
                [self._places.setdefault(text, len(self._places)) for text in columns.texts], np.int32
            )
            times.append(np.frombuffer(columns.times, "<f8"))
            codes.append(shared[np.frombuffer(columns.codes, "<u2").reshape(-1, len(INDEXED))])
            homes.append(
                np.column_stack([np.full(link.count, number), np.arange(link.count)]).astype(np.int32)
            )
        self._times: Array = np.concatenate(times)
        self._codes: Array = np.concatenate(codes)
        self._homes: Array = np.concatenate(homes)
        self._keep(np.argsort(self._times, kind="stable"))
        self.texts = list(self._places)

    def __len__(self) -> int:
        return len(self._times)

    @property
    def doors(self) -> list[str]:
        return sorted(str(self.texts[code]) for code in np.flatnonzero(np.bincount(self._codes[:, DOOR])))

    def where(self, wanted: Filter) -> Self:
        """Reads no file."""
        part = copy.copy(self)
        part._keep(self._passing(wanted))
        part.gaps = [
            gap
            for gap in self.gaps
            if gap.door is None or (wanted.door in (None, gap.door) and wanted.covers(gap.time))
        ]
        return part

    def entries(
        self, newest_first: bool = False, offset: int = 0, limit: int | None = None, door: str | None = None
    ) -> Iterator[LogEntry]:
        """`door` picks among those that `offset` and `limit` leave."""
        rows = np.arange(len(self))[:: -1 if newest_first else 1][offset:][:limit]
        homes = self._homes[rows if door is None else rows[self._is(door, DOOR)[rows]]]
        for start in range(0, len(homes), CHUNK):
            chunk, read = homes[start : start + CHUNK], {}
            for number in {*chunk[:, 0].tolist()}:
                places = chunk[chunk[:, 0] == number, 1].tolist()
                try:
                    name = self._log.head.chain[number].name
                    read[number] = iter(read_entries(self._log.folder, self._log.cipher, name, places))
                except Altered:
                    self._note_altered(number)
            yield from (next(read[number]) for number in chunk[:, 0].tolist() if number in read)

    def per_day(self) -> dict[date, Counter[str]]:
        """How often each outcome came on each local day."""
        pairs = (self._times // QUARTER_HOUR).astype(np.int64)
        quarters, starts = np.unique(pairs, return_index=True)
        days: dict[date, int] = {}
        for quarter, start in zip(quarters.tolist(), starts.tolist(), strict=True):
            days.setdefault(date.fromtimestamp(quarter * QUARTER_HOUR), start)
        runs = np.split(self._codes[:, OUTCOME], list(days.values())[1:]) if days else []
        return {
            day: Counter({str(self.texts[code]): count for code, count in Counter(run.tolist()).items()})
            for day, run in zip(days, runs, strict=True)
        }

    def tallies(self) -> list[Tally]:
        """People by how often their signatures are refused, worst first."""
        signed = self._is("verify", ACTION) | self._is("verify_ink", ACTION)
        matched, refused = (
            np.bincount(self._codes[signed & self._is(outcome, OUTCOME), USER], minlength=len(self.texts))
            for outcome in ("match", "no_match")
        )
        return ranked(
            Tally(user, int(matched[code] + refused[code]), int(refused[code]))
            for code in np.flatnonzero(matched + refused)
            if (user := self.texts[code])
        )

    def csv_lines(self, newest_first: bool = False) -> Iterator[str]:
        return csv_lines(self.entries(newest_first))

    def _keep(self, rows: Array) -> None:
        self._times, self._codes, self._homes = self._times[rows], self._codes[rows], self._homes[rows]

    def _passing(self, wanted: Filter) -> Array:
        passing: Array = (self._times >= (wanted.since or -np.inf)) & (
            self._times < (wanted.before or np.inf)
        )
        if wanted.user is not None:
            passing &= np.any([self._is(wanted.user, column) for column in (USER, BADGE, PARTNER)], axis=0)
        if wanted.door is not None:
            passing &= self._is(wanted.door, DOOR)
        if wanted.outcomes:
            passing &= np.any([self._is(outcome, OUTCOME) for outcome in wanted.outcomes], axis=0)
        return passing

    def _is(self, text: str, column: int) -> Array:
        same: Array = self._codes[:, column] == self._places.get(text, -1)
        return same

    def _note_altered(self, number: int) -> None:
        link = self._log.head.chain[number]
        self.was_altered = True
        if (gap := Gap(None, link.collected, altered_text(link), True)) not in self.gaps:
            self.gaps.append(gap)


def read_log(folder: Path, key_path: Path, wanted: Filter | None = None, check_all: bool = False) -> Timeline:
    """With `check_all` every byte is checked at once, and otherwise as it is read."""
    key = load_site_key(key_path)
    if (folders := log_folders(folder)) and key.fingerprint not in [each.name for each in folders]:
        raise EdgesigError(f"{key_path}: the log in {folder} was collected under another key")
    while True:
        revision = log_revision(folder, key.fingerprint)
        timeline = Timeline(log := CollectedLog(folder, key, revision), check_all)
        # A writer may have replaced a segment meanwhile.
        if not timeline.was_altered or CollectedLog(folder, key, revision).head.revision == log.head.revision:
            return timeline.where(wanted) if wanted else timeline


def log_stamp(folder: Path) -> object:
    """Changes whenever a file of the log does."""
    with suppress(FileNotFoundError):  # a writer has just replaced one
        paths = [path for own in log_folders(folder) for path in sorted(own.iterdir())]
        return [(path.name, path.stat().st_mtime_ns) for path in paths]
    return object()


def ranked(tallies: Iterable[Tally]) -> list[Tally]:
    """Adds up each person's. They rank as if with one more success, since one refusal in one says little."""
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for tally in tallies:
        sums[tally.user].update(attempts=tally.attempts, refused=tally.refused)
    summed = [Tally(user, own["attempts"], own["refused"]) for user, own in sums.items()]
    return sorted(summed, key=lambda tally: (-tally.refused / (tally.attempts + 1), tally.user))


def csv_lines(entries: Iterable[LogEntry]) -> Iterator[str]:
    """With a header. Times are local, with their offset."""
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_ALL)  # so that no separator of another locale splits a cell
    yield ",".join(CSV_COLUMNS) + "\r\n"
    for entry in entries:
        moment = datetime.fromtimestamp(entry.time).astimezone().isoformat(" ", "seconds")
        writer.writerow([moment, *(_as_text(getattr(entry, name) or "") for name in CSV_COLUMNS[1:])])
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return (
        f"'{cell}"
        if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
        else cell
    )
