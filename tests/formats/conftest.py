import pytest

from edgesig.errors import EdgesigError
from edgesig.formats.signatures import read_signature


@pytest.fixture
def read(tmp_path):
    """Reads content from a file whose name says nothing of its format."""

    def read(content):
        path = tmp_path / "attempt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_signature(path)

    return read


@pytest.fixture
def refusal(read, tmp_path):
    """The cause for which content is refused, checked to be one line that names the file."""

    def refusal(content):
        with pytest.raises(EdgesigError) as caught:
            read(content)
        path, cause = str(caught.value).split(": ", 1)
        assert path == str(tmp_path / "attempt")
        assert "\n" not in cause
        return cause

    return refusal
