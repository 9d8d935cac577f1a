import os
import stat

import pytest

from edgesig.errors import EdgesigError
from edgesig.private import private_file, private_folder, remove_partials, write_private


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_files_and_folders_are_private_from_the_start(tmp_path):
    folder = private_folder(tmp_path / "a" / "b")
    with private_file(folder / "file"):
        assert [mode(path) for path in folder.iterdir()] == [0o600]
    assert (mode(folder.parent), mode(folder), mode(folder / "file")) == (0o700, 0o700, 0o600)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    write_private(path, b"old")
    with pytest.raises(OSError, match=str(path)), private_file(path) as stream:
        stream.write(b"new")
        raise OSError(28, "No space left on device")
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"old"]


def test_a_link_is_written_through(tmp_path):
    write_private(tmp_path / "file", b"old")
    (tmp_path / "link").symlink_to("file")
    write_private(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_a_special_file_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(EdgesigError, match="not a regular file"):
        write_private(tmp_path / "pipe", b"")


def test_only_that_files_leftovers_are_removed(tmp_path):
    for name in (".site.x1y2.partial", ".site.key.x1y2.partial"):
        (tmp_path / name).touch()
    remove_partials(tmp_path / "site")
    assert [path.name for path in tmp_path.iterdir()] == [".site.key.x1y2.partial"]
