"""revoked.txt: who has left. In the enrolment folder, it outlasts any kiosk and any workstation."""

from collections.abc import Collection
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.reading import FormatError, as_text, naming
from edgesig.names import user_name
from edgesig.private import remove_partials, write_private

LEAVERS_NAME = "revoked.txt"


def read_leavers(folder: Path) -> set[str]:
    path = folder / LEAVERS_NAME
    if not path.exists() and not path.is_symlink():
        return set()
    with naming(path):
        text = as_text(path.read_bytes())
        if "\ufffd" in text:  # a name that is misread shuts nobody out
            raise FormatError("the text is not UTF-8; save the file as UTF-8")
        try:
            return {user_name(line) for line in text.splitlines() if line.strip()}
        except EdgesigError as error:
            raise FormatError(str(error)) from None


def write_leavers(folder: Path, names: Collection[str]) -> None:
    path = folder / LEAVERS_NAME
    remove_partials(path)
    if names:
        write_private(path, "".join(f"{name}\n" for name in sorted(names)).encode())
    else:
        path.unlink(missing_ok=True)
