import random

import pytest
from pyrage import passphrase as age

from edgesig.errors import EdgesigError
from edgesig.site.recovery import encryption
from edgesig.site.recovery.encryption import Damaged, Secret, WrongPassphrase, decrypting, encrypting

PASSPHRASE = "café under the stairs"
HEADER, CHUNK, TAG = 165, 32, 16
AGE_CHUNK = 64 << 10
FORMAT_1 = bytes.fromhex(
    "45444745534954450100f3de8559a65d4c7e8fd0a518d752cd804a53098a9f2b39d71172e4fad975ee680a5b9836e869b821"
    "1d680481320df2933e0a60e8842e2feb1375273ed5fc4e85c17599cf63a688068b321e7feafaad9c0a34b7dc79686b3e46f7"
    "8210"
)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, quick_passphrases):
    monkeypatch.setattr(encryption, "CHUNK_BYTES", CHUNK)


def write(path, content, secret=None):
    with path.open("wb") as stream, encrypting(stream, secret or Secret.new(PASSPHRASE)) as plain:
        plain.write(content)
    return path.read_bytes()


def read(path, passphrase=PASSPHRASE, size=-1):
    with decrypting(path, Secret.of_file(path, passphrase)) as plain:
        return plain.read(size)


@pytest.mark.parametrize("size", [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 3 * CHUNK, 20_000])
def test_any_length_comes_back(tmp_path, size):
    content = random.Random(size).randbytes(size)
    write(tmp_path / "file", content)
    assert read(tmp_path / "file") == content


def test_a_passphrase_counts_as_it_looks(tmp_path):
    write(tmp_path / "file", b"content")
    assert read(tmp_path / "file", " cafe\u0301 under the stairs ") == b"content"
    with pytest.raises(WrongPassphrase):
        read(tmp_path / "file", "cafe under the stairs")


def test_every_changed_byte_and_every_cut_is_refused(tmp_path):
    path = tmp_path / "file"
    sound = write(path, bytes(2 * CHUNK))
    flips = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in range(len(sound))]
    for spoilt in [*flips, *(sound[:at] for at in range(len(sound))), sound + b"\n"]:
        path.write_bytes(spoilt)
        with pytest.raises(EdgesigError, match=r"damaged|wrong passphrase"):
            read(path, size=1)


def test_chunks_cannot_be_moved_within_a_file_or_between_two(tmp_path):
    path, secret = tmp_path / "file", Secret.new(PASSPHRASE)
    other, sound = (write(path, bytes(2 * CHUNK), secret) for _ in range(2))
    second, third = HEADER + CHUNK + TAG, HEADER + 2 * (CHUNK + TAG)
    swapped = sound[:HEADER] + sound[second:third] + sound[HEADER:second] + sound[third:]
    for spoilt in swapped, sound[:second] + other[second:]:
        path.write_bytes(spoilt)
        with pytest.raises(Damaged):
            read(path)


def test_what_people_have_stored_still_opens(tmp_path):
    (tmp_path / "file").write_bytes(FORMAT_1)
    assert read(tmp_path / "file") == b"format 1"


@pytest.mark.parametrize("size", [0, 1, AGE_CHUNK, 2 * AGE_CHUNK + 1])
def test_another_implementation_of_age_reads_each_version_of_a_file(tmp_path, monkeypatch, size):
    monkeypatch.setattr(encryption, "CHUNK_BYTES", AGE_CHUNK)
    path, content = tmp_path / "file", random.Random(size).randbytes(size)
    first = write(path, content)
    second = write(path, content, Secret.of_file(path, PASSPHRASE))
    assert age.decrypt(first, PASSPHRASE) == age.decrypt(second, PASSPHRASE) == content
    assert first[-TAG:] != second[-TAG:]


def test_a_header_cannot_ask_for_any_amount_of_memory(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(write(path, b"").replace(b" 4\n", b" 40\n", 1))
    with pytest.raises(EdgesigError, match="1 GiB"):
        read(path)
