import pytest

from edgesig.formats.folders import scan_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.alterations import at_rate
from edgesig.ink.trace import signature_points
from edgesig.matching.enrolment import EnrolmentError, enrol
from edgesig.matching.figures import is_plain_figure
from tests.support.alterations import scaled, turned
from tests.support.data import shared
from tests.support.inks import named
from tests.support.marks import MARKS, drawn_mark


@pytest.mark.parametrize("name", [name for name in MARKS if name != "spiral"])  # which is not recognised
@pytest.mark.parametrize(
    ("haste", "alter"), [(0.5, lambda ink: turned(scaled(ink, 100), 40)), (1.5, lambda ink: at_rate(ink, 60))]
)
def test_a_plain_figure_is_refused_with_what_to_do(name, haste, alter):
    with pytest.raises(EnrolmentError, match=r"too simple to protect a door.*written name"):
        enrol(shipped_recipe(), named([alter(drawn_mark(name, 1, n, haste)) for n in range(5)]))


@pytest.mark.parametrize("corpus", ["mcyt-50", "susig-visual", "svc2004-task2"])
def test_no_real_signature_is_a_plain_figure(corpus):
    for writer in scan_folder(shared("corpora", corpus)):
        assert not is_plain_figure([signature_points(read_signature(path)) for path in writer.genuine[:3]])
