"""Whatever a client sends ends in a request or in a refusal, and never in another exception."""

import json
from contextlib import suppress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgesig.protocol import verifier
from edgesig.protocol.errors import VarlinkError
from edgesig.protocol.interface import Interface
from edgesig.protocol.samples import ink_of
from edgesig.protocol.varlink import VERIFIER, Framer, encode, parse_call

INTERFACE = Interface(verifier)
CALL = b'{"method":"io.edgesig.Verifier.Verify","parameters":{"user":"a\\"b","timeout":1.5},"more":true}\0'

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner))
numbers = st.floats(0, 1) | scalars
samples = st.fixed_dictionaries(
    dict.fromkeys(verifier.Sample.__struct_fields__, numbers) | {"down": st.booleans()}
)


def outcomes(chunks):
    framer, found = Framer(limit=200), []
    with suppress(VarlinkError):
        for chunk in chunks:
            framer.feed(chunk)
            for message in iter(framer.next_message, None):
                found.append(repr(parse_call(message)))
    return found


@given(st.integers(0, len(CALL)), st.integers(0, 4), st.binary(max_size=6), st.integers(0, 3 * len(CALL)))
def test_a_damaged_stream_gives_the_same_requests_however_it_is_cut(at, removed, inserted, cut):
    stream = CALL + CALL[:at] + inserted + CALL[at + removed :] + CALL
    whole = outcomes([stream])
    assert whole and whole == outcomes([stream[:cut], stream[cut:]])


@given(st.dictionaries(st.sampled_from(["user", "timeout", "ink", "other"]), values))
def test_only_parameters_of_the_declared_types_get_through(parameters):
    try:
        request = parse_call(json.dumps({"method": f"{VERIFIER}.Verify", "parameters": parameters}).encode())
        checked = INTERFACE.request(request.method, request.parameters)
    except VarlinkError as error:
        assert error.name == "InvalidParameter" and encode(error.parameters)
    else:
        assert isinstance(checked.user, str) and "other" not in parameters
        assert type(checked.timeout) in (float, type(None))


@given(st.lists(samples | values, max_size=4))
def test_only_finite_ink_in_order_gets_through(samples):
    try:
        ink = ink_of(INTERFACE.request("VerifyInk", {"user": "al", "samples": samples}).samples)
    except VarlinkError as error:
        assert error.name == "InvalidParameter"
    else:
        assert np.isfinite(ink.rows).all() and (np.diff(ink.column("t")) >= 0).all()
