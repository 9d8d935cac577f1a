"""Damage for fuzz tests."""

from hypothesis import strategies as st

_TOKENS = [b"nan", b"-", b"1e308", b"9" * 30, b'"', b",", b";", b"\n", b"\r", b"\0", b"[", b"{}", b"\xff\xfe"]


@st.composite
def mutated(draw, originals):
    """One of `originals`, with a few runs of bytes overwritten, inserted or removed."""
    content = originals[draw(st.integers(0, len(originals) - 1))]
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, min(len(content), 64)) | st.integers(0, len(content)))
        new = draw(st.binary(max_size=6) | st.sampled_from(_TOKENS))
        removed = draw(st.just(len(new)) | st.integers(0, 8) | st.integers(0, len(content)))
        content = content[:start] + new + content[start + removed :]
    return content
