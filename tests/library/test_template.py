import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import edgesig
from edgesig.demo.generated import GeneratedWriter
from edgesig.matching.recipe import METHODS
from edgesig.matching.replay import ENTRY_BYTES
from tests.support.checkout import CHECKOUT
from tests.support.inks import OWNER, changed, dot
from tests.support.library import forged, genuine, signature_of
from tests.support.signature_pad import to_data


def stored_and_opened(template):
    return edgesig.Template.from_bytes(bytes(template))


def test_only_a_match_is_true_and_only_a_match_changes_the_template(template):
    before = bytes(template)
    results = [edgesig.verify(template, each) for each in (genuine(6), forged(0), signature_of(dot()))]
    assert [each.state for each in results] == ["match", "no_match", "retry"]
    assert list(map(bool, results)) == [True, False, False]
    match, refusal, retry = results
    assert match.score > refusal.score and retry.score is None and "dot" in retry.reason
    assert refusal.template is retry.template is template != match.template
    assert bytes(template) == before
    assert edgesig.verify(template, genuine(6)) == match, "the library keeps no state of its own"


@pytest.mark.parametrize("learn", [True, False])
def test_a_copy_of_a_reference_or_of_a_match_is_refused_and_passes_no_threshold(template, learn):
    later = edgesig.verify(template, genuine(6), learn=learn).template
    for each in (later, stored_and_opened(later)):
        for number in (0, 6):
            result = edgesig.verify(each, genuine(number))
            assert (result.state, result.reason, result.score) == ("no_match", "replay", 0)


def test_a_match_is_learnt_unless_asked_not_to_or_after_many_failures(template):
    def score_after(**options):
        later = edgesig.verify(template, genuine(6), **options).template
        score = edgesig.verify(later, genuine(7), learn=False).score
        assert edgesig.verify(stored_and_opened(later), genuine(7), learn=False).score == score
        return score

    unlearnt = edgesig.verify(template, genuine(7), learn=False).score
    assert score_after(learn=False) == score_after(failures=3) == unlearnt != score_after()


def in_unit(number, factor):
    return signature_of(changed(OWNER.genuine(number), x=lambda x: x * factor, y=lambda y: y * factor))


@pytest.mark.parametrize("factor", [1e-9, 1e-4, 1e4, 1e9])
def test_a_signature_in_another_unit_does_no_harm_when_it_is_learnt_or_enrolled(template, references, factor):
    def scores(factor):
        learnt = edgesig.verify(template, in_unit(6, factor)).template
        enrolled = edgesig.enroll([*references, in_unit(6, factor)])
        assert learnt._stored.learnt and not enrolled.dropped
        return [edgesig.verify(stored_and_opened(each), genuine(7)).score for each in (learnt, enrolled)]

    assert scores(factor) == pytest.approx(scores(1), abs=0.05)


def test_a_stroke_that_a_second_finger_hid_is_a_retry_without_a_score(template):
    data = to_data(OWNER.genuine(6))
    points = max((stroke["points"] for stroke in data), key=len)
    for point in points[10:30]:
        point.update(x=2000, y=900)
    for given in (data, pickle.loads(pickle.dumps(edgesig.read(data)))):
        result = edgesig.verify(template, given)
        assert (result.state, result.score) == ("retry", None) and "second touch" in result.reason


@pytest.mark.parametrize(("failures", "error"), [(None, TypeError), ("1", TypeError), (-1, ValueError)])
def test_a_bad_count_of_failures_is_refused_whatever_the_verdict(template, failures, error):
    with pytest.raises(error, match="failures"):
        edgesig.verify(template, forged(0), failures=failures)


def test_one_signature_is_not_taken_for_a_list_of_them():
    strokes = to_data(OWNER.genuine(0))
    samples = [sample._asdict() for sample in OWNER.genuine(0).samples()]
    for one in (strokes, [stroke["points"] for stroke in strokes], samples):
        with pytest.raises(edgesig.EnrolmentError, match="give a list"):
            edgesig.enroll(one)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_same_score_after_storing(references, method):
    template = edgesig.enroll(references, method=method, security="strict")
    opened = edgesig.Template.from_bytes(memoryview(bytes(template)))
    assert (opened.method, opened.security, opened) == (method, "strict", template)
    own, other = (edgesig.verify(each, genuine(6), learn=False).score for each in (template, opened))
    assert own == other > edgesig.verify(opened, forged(0)).score


def test_a_compact_template_holds_no_signatures_and_learns():
    few, many = (edgesig.enroll(map(genuine, range(count)), "compact") for count in (5, 20))
    assert len(bytes(many)) - len(bytes(few)) < 15 * 1.2 * ENTRY_BYTES, "only the replay history grows"
    later = stored_and_opened(edgesig.verify(few, genuine(6)).template)
    assert edgesig.verify(later, genuine(7)).score != edgesig.verify(few, genuine(7)).score


def test_enrolment_tells_which_signatures_it_dropped_and_why(references):
    stranger = signature_of(GeneratedWriter(2).genuine(0))
    given = ["missing-\udcff.csv", *references, references[1], signature_of(dot()), stranger]
    dropped = stored_and_opened(edgesig.enroll(iter(given))).dropped
    assert list(dropped) == [0, 6, 7, 8]
    assert "duplicate of signatures[2]" in dropped[6] and "dot" in dropped[7]


def test_enrolment_raises_one_error_with_the_remedy(references):
    for given, cause in [
        ([], "of the 3 signatures needed.*sign again"),
        ([*references[:2], "missing.csv"], r"signatures\[2\].*missing.csv"),
        (references * 7, "keep the newest"),
        ("one.csv", "give a list"),
        (references[0], "give a list"),
    ]:
        with pytest.raises(edgesig.EnrolmentError, match=cause):
            edgesig.enroll(given)


@pytest.mark.parametrize(
    "options", [{"method": "../fused"}, {"method": ""}, {"security": "high"}, {"security": ""}]
)
def test_a_mistyped_method_or_level_is_refused_with_the_choices(references, options):
    with pytest.raises(edgesig.EdgesigError, match=r"dtw|balanced"):
        edgesig.enroll(references, **options)


def test_a_template_is_immutable_and_can_be_sent_to_another_process(template):
    with pytest.raises(AttributeError):
        template.security = "convenient"
    assert pickle.loads(pickle.dumps(template)) == template
    with pytest.raises(TypeError, match="from_bytes"):
        edgesig.verify(bytes(template), genuine(6))


def test_threads_that_share_a_template_get_the_results_of_one_thread(template):
    probes = [*map(genuine, range(5, 9)), *map(forged, range(4))]
    probes += [edgesig.Signature(each.t[::3], each.x[::3], each.y[::3], each.down[::3]) for each in probes]
    expected = [edgesig.verify(template, each) for each in probes]
    unprepared, interval = stored_and_opened(template), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda each: edgesig.verify(unprepared, each), probes * 2)) == expected * 2
    finally:
        sys.setswitchinterval(interval)


def test_the_library_loads_no_web_command_line_hardware_or_training_package():
    script = """
import sys, edgesig
assert "numpy" not in sys.modules
from edgesig import *
from tests.support.library import genuine
assert verify(Template.from_bytes(bytes(enroll(map(genuine, range(5))))), genuine(6))
print(*{name.partition(".")[0] for name in sys.modules})
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=CHECKOUT).split()
    unwanted = "click evdev flask gpiod jinja2 joblib matplotlib onnxruntime osdp scipy serial sklearn"
    assert "numpy" in loaded and not {*loaded} & {*unwanted.split()}
