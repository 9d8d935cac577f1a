"""The shipped default at a door: with a live pen, and over a life in which it learns."""

import numpy as np

from benchmarks.accuracy_replays import taken_for_copies
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.alterations import with_last_lift
from edgesig.ink.samples import T
from edgesig.ink.trace import signature_points
from edgesig.matching.attempt import Attempt, State, judge
from edgesig.matching.enrolment import build_template, usable_references
from edgesig.matching.matcher import Matcher
from edgesig.training.evaluation.lives import Life
from edgesig.training.evaluation.protocol import Protocol, episodes
from edgesig.training.evaluation.rates import error_rates, refusals, three_refusals
from edgesig.training.evaluation.trials import run_episodes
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


def poisoned(writer):
    """Whether each forgery is admitted at mid-life, before and after a forger's run of tries."""
    life, own = Life(shipped_recipe(), enrolled(writer)), writer.genuine[REFERENCES:]
    for ink in own[: len(own) // 2]:
        life.attempt(ink)
    before = [life.score(ink).state is State.MATCH for ink in writer.forged]
    learnt = life.learnt
    for ink in writer.forged[:FORGERS_TRIES]:  # each only once, as the door would refuse a copy
        life.attempt(ink)
    return before, before if life.learnt is learnt else [
        life.score(ink).state is State.MATCH for ink in writer.forged
    ]


def life_table(corpora):
    recipe, rows = shipped_recipe(), {}
    for writers in corpora.values():
        found = {}
        for learn, how in ((False, "without learning"), (True, "over a life")):
            trials = run_episodes(
                recipe, list(episodes(writers, Protocol(strangers=0, learn=learn))), "Lives"
            )
            scores, thresholds = trials.scores(recipe), trials.thresholds(recipe)
            rates = error_rates(trials.probes, scores, thresholds)
            found[0, f"Owners refused, {how}"] = rates["frr"].value
            found[1, f"The worst tenth of owners, {how}"] = rates["worst_tenth_frr"].value
            found[2, f"Visits with three refusals, {how}"] = three_refusals(
                refusals(trials.probes, scores >= thresholds)
            )
            found[3, f"Forgeries admitted, {how}"] = rates["skilled_far"].value
        before, after = map(np.concatenate, zip(*run_all(poisoned, writers, "Poisoning"), strict=True))
        found[4, f"Forgeries admitted at mid-life, before a forger's {FORGERS_TRIES} tries"] = (
            100 * before.mean()
        )
        found[5, "The same, after them"] = 100 * after.mean()
        for (_, label), value in sorted(found.items(), key=lambda item: item[0][0]):
            rows.setdefault(label, []).append(value)
    return table(rows, list(corpora))


def at_the_pad(matcher, ink):
    """The attempt, whether it matched at a lift, and the seconds from its last ink to its end."""
    attempt = Attempt(matcher)
    attempt.feed(with_last_lift(ink))
    early = bool(attempt.verdict) and attempt.verdict.state is State.MATCH and not attempt.ended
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
                "refused": attempt.verdict.state is not State.MATCH,
                "file refused": judge(matcher, ink).state is not State.MATCH,
                "early": early,
                "wait": wait,
                "cut": len(signature_points(attempt.ink())) < len(points),
                "copy": is_copy,
            }
        )
    for ink in writer.forged:
        states = at_the_pad(matcher, ink)[0].verdict.state, judge(matcher, ink).state
        forgers.append([state is State.MATCH for state in states])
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
