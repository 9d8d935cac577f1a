"""What a page is told about the counter. Hold `counter.changed`."""

from edgesig.site.enrolling import SIGNATURES
from edgesig.web.terminal.counter import Counter
from edgesig.web.terminal.enrolment import Enrolment
from edgesig.web.terminal.transactions import Transaction


def customers_view(counter: Counter) -> dict[str, object]:
    job, problem, verdict = counter.job, counter.problem, counter.verdict
    view: dict[str, object] = {
        "run": counter.run,
        "version": counter.version,
        "turn": counter.turn,
        "phase": "idle",
        "problem": problem and {"key": problem.key, "seconds": problem.seconds},
        "verdict": verdict and verdict._asdict(),
    }
    if isinstance(job, Transaction):
        order = job.order
        view |= {"phase": "signing", "name": order.user, "text": order.text, "reference": order.reference}
    elif isinstance(job, Enrolment):
        step = {"number": len(job.session.kept) + 1, "of": SIGNATURES}
        view |= {"phase": "enrolling" if job.consented else "consent", "name": job.name, "step": step}
    if job and counter.work:
        view["phase"] = counter.work
    return view


def staffs_view(counter: Counter) -> dict[str, object]:
    receipts = [
        {
            "id": each.id,
            "time": each.time,
            "name": each.user,
            "reference": each.order.reference,
            "receipt": each.receipt,
        }
        for each in reversed(counter.book.transactions)
        if each.receipt
    ]
    return {
        "remark": counter.remark,
        "enrols": counter.site.path.exists(),
        "sealed": counter.site.sealed,
        "receipts": receipts,
    }
