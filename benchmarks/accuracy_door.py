"""The shipped default at a door: with a live pen, and when a forger tries to teach it."""

import numpy as np

from benchmarks.accuracy_replays import taken_for_copies
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.alterations import with_last_lift
from edgesig.ink.samples import T
from edgesig.ink.trace import signature_points
from edgesig.matching.attempt import Attempt, VerdictState, judge
from edgesig.matching.enrolment import build_template, usable_references
from edgesig.matching.learning import learn
from edgesig.matching.matcher import Matcher
from edgesig.training.evaluation.lives import Life
from edgesig.training.parallel import run_all

REFERENCES = 5
FORGERS_TRIES = 20


def enrolled(writer):
    references = usable_references({str(n): ink for n, ink in enumerate(writer.genuine[:REFERENCES])})[0]
    return build_template(shipped_recipe(), references)


def table(rows, names):
    return [
        ["", *names, "Mean"],
        *([label, *(f"{v:.1f}" for v in (*values, np.mean(values)))] for label, values in rows.items()),
    ]


def taught(writer):
    """For each way of teaching the door: whether each signature matches before it, and after it."""
    recipe, template, own = shipped_recipe(), enrolled(writer), writer.genuine[REFERENCES:]

    def matches(inks, learnt=()):
        matcher = Matcher(recipe, template, writer.genuine[0].channels, learnt)
        return [judge(matcher, ink).state is VerdictState.MATCH for ink in inks]

    def confirming(inks, before):
        """Staff confirm the first near miss. It is left out, as the door would refuse a copy of it."""
        for index in np.flatnonzero(~np.array(before)):
            if learnt := learn(recipe, template, [], inks[index], 0, vouched=True):
                return np.delete([before, matches(inks, learnt)], index, axis=1)
        return np.empty((2, 0))

    life, forged = Life(recipe, template), matches(writer.forged)
    for ink in writer.forged[:FORGERS_TRIES] if any(forged) else ():
        life.attempt(ink)
    return {
        f"Forgeries admitted, before and after a forger's {FORGERS_TRIES} tries": (
            forged,
            matches(writer.forged, life.learnt) if life.learnt else forged,
        ),
        "Forgeries admitted, where staff confirm a forger's near miss": confirming(writer.forged, forged),
        "Owners admitted, where staff confirm their own": confirming(own, matches(own)),
    }


def teaching_table(corpora):
    found = list(run_all(taught, [writer for writers in corpora.values() for writer in writers], "Teaching"))
    rows = [["", "Signatures", "Before", "After"]]
    for label in found[0]:
        before, after = np.concatenate([each[label] for each in found], axis=1)
        rows.append([label, f"{len(before):,}", f"{100 * before.mean():.1f}", f"{100 * after.mean():.1f}"])
    return rows


def at_the_pad(matcher, ink):
    """The attempt, whether it matched at a lift, and the seconds from its last ink to its end."""
    attempt = Attempt(matcher)
    attempt.feed(with_last_lift(ink))
    early = bool(attempt.verdict) and attempt.verdict.state is VerdictState.MATCH and not attempt.ended
    wait = attempt.deadline and attempt.deadline - ink.rows[ink.down, T][-1]
    attempt.finish()
    return attempt, early, wait


def pad_outcomes(writer):
    matcher = Matcher(shipped_recipe(), enrolled(writer), writer.genuine[0].channels)
    owners, forgers = [], []
    fresh = writer.genuine[REFERENCES:]
    for ink, is_copy in zip(fresh, taken_for_copies(writer.genuine[:REFERENCES], fresh), strict=True):
        attempt, early, wait = at_the_pad(matcher, ink)
        points = signature_points(ink)
        owners.append(
            {
                "refused": attempt.verdict.state is not VerdictState.MATCH,
                "file refused": judge(matcher, ink).state is not VerdictState.MATCH,
                "early": early,
                "wait": wait,
                "cut": len(signature_points(attempt.ink())) < len(points),
                "copy": is_copy,
            }
        )
    for ink in writer.forged:
        states = at_the_pad(matcher, ink)[0].verdict.state, judge(matcher, ink).state
        forgers.append([state is VerdictState.MATCH for state in states])
    return owners, forgers


def pad_table(corpora):
    rows = {}
    for writers in corpora.values():
        outcomes = list(run_all(pad_outcomes, writers, "At the pad"))
        owners = [each for own, _ in outcomes for each in own]
        forgers = 100 * np.mean([each for _, forged in outcomes for each in forged], axis=0)

        def share(test, owners=owners):
            return 100 * np.mean([test(each) for each in owners])

        found = {
            "Owners refused, from files": share(lambda each: each["file refused"]),
            "Owners refused, at the pad": share(lambda each: each["refused"]),
            "The same, with the replay check against all their other signatures": share(
                lambda each: each["refused"] or each["copy"]
            ),
            "Forgeries admitted, from files": forgers[1],
            "Forgeries admitted, at the pad": forgers[0],
            "Owners let in as the pen lifts": share(lambda each: each["early"]),
            "Owners cut off before their end, and refused": share(
                lambda each: each["cut"] and each["refused"]
            ),
            "Seconds until an owner's refusal, median": np.median(
                [e["wait"] for e in owners if e["refused"] and e["wait"]]
            ),
        }
        for label, value in found.items():
            rows.setdefault(label, []).append(value)
    return table(rows, list(corpora))
