import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name, is_stray_folder, user_of_folder
from edgesig.formats.folders import scan_folder, user_folder, user_folders
from edgesig.names import user_name
from tests.support.data import shared


@pytest.fixture
def scan(tmp_path):
    """Makes the files, and gives {user: (genuine names, forged names)}."""

    def scan(*paths):
        for path in paths:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).touch()
        return {
            writer.name: tuple([path.name for path in files] for files in (writer.genuine, writer.forged))
            for writer in scan_folder(tmp_path)
        }

    return scan


def test_enrolment_folder_in_natural_order(scan):
    found = scan("u10/a", "u2/10.csv", "u2/9.json", "u2/Forged/1.csv", "u2/old/1.csv", "users.csv")
    assert list(found.items()) == [("u2", (["9.json", "10.csv"], ["1.csv"])), ("u10", (["a"], []))]


def test_strays_are_passed_over(scan):
    strays = [".DS_Store", "._1.csv", "Thumbs.db", "desktop.ini", "~$1.csv", "1.csv~", "notes.txt", "1.png"]
    found = scan(
        "al/1.csv", *(f"al/{name}" for name in strays), "__MACOSX/al/x", ".git/config", "site.bundle"
    )
    assert found == {"al": (["1.csv"], [])}


def test_corpus_files_in_a_persons_folder_are_that_persons(scan):
    found = scan(
        *("al/0007v00.fpg", "al/0007v01.fpg", "al/0007v02.fpg", "al/0012v00.fpg", "al/0007f00.fpg"),
        *("al/forged/0007v03.fpg", "bo/U3S21.TXT", "bo/U3S22.TXT"),
    )
    assert found == {
        "al": (["0007v00.fpg", "0007v01.fpg", "0007v02.fpg", "0012v00.fpg"], ["0007f00.fpg", "0007v03.fpg"]),
        "bo": (["U3S21.TXT", "U3S22.TXT"], []),
    }


@pytest.mark.parametrize(
    ("user", "genuine", "forged"),
    [
        ("0007", "0007/0007v03.fpg", "0007/0007f03.fpg"),
        ("0007", "MCYT-100/0007/0007v03.fpg", "MCYT-100/0007/0007f03.fpg"),
        ("U12", "U12S20.TXT", "U12S21.TXT"),
        ("U12", "Task1/u12s20.txt", "Task1/u12s21.txt"),
        ("001", "GENUINE/SESSION2/001_2_4.sig", "FORGERY/001_f_4.sig"),
        ("001", "GENUINE/001_g_4.sig", "FORGERY/001_f_4.sig"),
        ("002", "genuines/NFI-00201002.hwr", "forgeries/NFI-05101002.hwr"),
        ("002", "002/NFI-00201002.hwr", "002_forg/NFI-05101002.hwr"),
    ],
)
def test_corpus_layouts(scan, user, genuine, forged):
    assert scan(genuine, forged, "README.md") == {user: ([genuine.split("/")[-1]], [forged.split("/")[-1]])}


def test_a_folder_of_several_writers_is_a_corpus_whatever_its_name(scan):
    files = [f"data/U{writer}S{number}.TXT" for writer in (1, 2) for number in (1, 2, 30)]
    assert scan(*files, "data/index.txt")["U2"] == (["U2S1.TXT", "U2S2.TXT"], ["U2S30.TXT"])


def test_two_corpora_are_not_mixed(scan):
    with pytest.raises(EdgesigError, match="one corpus at a time"):
        scan("Task1/U1S1.TXT", "Task2/U1S1.TXT")


def test_a_folder_without_people_says_what_it_needs(scan):
    with pytest.raises(EdgesigError, match="give each person a folder"):
        scan("1.csv")


def test_a_loop_of_links_ends(tmp_path, scan):
    (tmp_path / "al").mkdir()
    (tmp_path / "al" / "loop").symlink_to(tmp_path)
    with pytest.raises(EdgesigError, match="nested more than"):
        scan()


@pytest.mark.parametrize(
    ("corpus", "writers", "counts"),
    [("mcyt-50", 50, (25, 25)), ("svc2004-task2", 40, (20, 20)), ("susig-visual", 94, (20, 10))],
)
def test_real_corpora(corpus, writers, counts):
    found = scan_folder(shared("corpora", corpus))
    assert [(len(writer.genuine), len(writer.forged)) for writer in found] == [counts] * writers


def test_unicode_forms_are_one_user(tmp_path, scan):
    assert scan("Zoe\u0308/1.csv", "Zo\xeb/2.csv") == {"Zo\xeb": (["1.csv", "2.csv"], [])}
    assert user_folder(tmp_path, "Zo\xeb") in user_folders(tmp_path, "Zoe\u0308")


@pytest.mark.parametrize(
    "name", ["a/b", "..", ".al", "../up", 'O"Neil <b>', "a%2Fb", "NUL", "Jr.", "users.csv"]
)
def test_any_name_gets_a_folder_inside_the_root(tmp_path, scan, name):
    folder = user_folder(tmp_path, name)
    assert folder.parent == tmp_path
    assert list(scan(f"{folder.name}/1.csv")) == [name]


@given(st.text('ab./\\%2F5:"$ ', min_size=1))
def test_folder_names_round_trip(name):
    assert user_of_folder(folder_name(name)) == name
    assert not is_stray_folder(folder_name(name))


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "a\x1b[2J", "\udcff", "x" * 129])
def test_unusable_names(name):
    with pytest.raises(EdgesigError):
        user_name(name)
