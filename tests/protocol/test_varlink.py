import json

import pytest

from edgesig.daemon.rpc.rate import BURST, CALLS_PER_SECOND, MAX_TRACKED, RateLimit
from edgesig.protocol.errors import VarlinkError
from edgesig.protocol.varlink import MAX_DEPTH, MAX_VALUES, Framer, encode, parse_call
from edgesig.protocol.verifier import MAX_SAMPLES


def test_messages_are_the_same_wherever_the_stream_is_cut():
    stream = b'{"a":1}\0\0{"b":"\xc3\xa9"}\0'
    for cut in range(len(stream)):
        framer, messages = Framer(), []
        for part in (stream[:cut], stream[cut:]):
            framer.feed(part)
            messages += iter(framer.next_message, None)
        assert messages == [b'{"a":1}', b"", b'{"b":"\xc3\xa9"}']


@pytest.mark.parametrize("data", [b"x" * 11, b"x" * 11 + b"\0"])
def test_a_message_over_the_limit_is_refused_finished_or_not(data):
    framer = Framer(limit=10)
    framer.feed(data)
    with pytest.raises(VarlinkError, match="over 10 bytes"):
        framer.next_message()


def test_null_fields_count_as_absent():
    request = parse_call(b'{"method":"a.b.C","parameters":null,"more":null,"oneway":null,"upgrade":null}')
    assert (request.interface, request.method, request.parameters, request.more) == ("a.b", "C", {}, False)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"", "not JSON"),
        (b'{"method":"\xff"}', "not JSON"),
        (b'{"method":"a.B","parameters":{"n":' + b"9" * 5000 + b"}}", "not JSON"),
        (b"[]", "not an object"),
        (b'{"method":1}', "method"),
        (b'{"method":"a.B","parameters":[]}', "parameters"),
        (b'{"method":"a.B","more":1}', "more"),
        (b'{"method":"a.B","upgrade":true}', "upgrade"),
        (b"[" * (MAX_DEPTH + 1), "nested"),
        (b"[" + b"{}," * MAX_VALUES, "values"),
        (b'""' * MAX_VALUES, "values"),
    ],
    ids=range(11),
)
def test_a_bad_message_is_refused_by_its_cause(message, cause):
    with pytest.raises(VarlinkError, match=cause):
        parse_call(message)


def test_brackets_within_text_are_not_nesting():
    user = '\\"[{' * 100
    assert parse_call(encode({"method": "a.B", "parameters": {"user": user}})[:-1]).parameters["user"] == user


def test_the_longest_signature_fits_in_a_message():
    sample = dict.fromkeys(["t", "x", "y", "pressure"], -0.12345678901234567) | {"down": False}
    framer = Framer()
    framer.feed(
        json.dumps({"method": "a.B", "parameters": {"samples": [sample] * MAX_SAMPLES}}).encode() + b"\0"
    )
    assert len(parse_call(framer.next_message()).parameters["samples"]) == MAX_SAMPLES


def test_the_rate_limit_is_each_callers_own_and_refills():
    rate = RateLimit()
    assert sum(rate.allows("flood", 0) for _ in range(2 * BURST)) == BURST
    assert rate.allows("controller", 0)
    assert sum(rate.allows("flood", 1) for _ in range(2 * BURST)) == CALLS_PER_SECOND
    for caller in range(2 * MAX_TRACKED):
        rate.allows(caller, 1)
    assert len(rate.buckets) == MAX_TRACKED
