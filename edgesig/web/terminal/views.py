"""What a page is told about the counter. Hold `counter.changed`."""

from edgesig.site.enrolling import SIGNATURES
from edgesig.web.terminal.addresses import Role
from edgesig.web.terminal.counter import Counter
from edgesig.web.terminal.enrolment import CounterEnrolment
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
        view |= {"phase": "signing", "name": job.public_name}
        view |= {"text": job.order.text, "reference": job.order.reference}
    elif isinstance(job, CounterEnrolment):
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
            "text": each.order.text,
            "receipt": each.receipt,
        }
        for each in reversed(counter.book.transactions)
        if each.receipt
    ]
    job = counter.job
    waiting = job if isinstance(job, Transaction) and job.source is Role.CUSTOMER else None
    return {
        "remark": counter.remark,
        "unknown_claim": counter.unknown_claim,
        "waiting_claim": waiting.order.user if waiting else "",
        "enrols": counter.site.path.exists(),
        "sealed": counter.site.sealed,
        "receipts": receipts,
    }
