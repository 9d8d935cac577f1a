"""Names in an enrolment folder: which are strays, and how a user's name is spelt as a folder's."""

import re
from functools import lru_cache
from urllib.parse import unquote

_STRAY_FOLDER = re.compile(
    r"\..*|__MACOSX|@eaDir|\$RECYCLE\.BIN|System Volume Information|lost\+found", re.DOTALL
)
_STRAY_FILE = re.compile(
    r"""[.~].* | .*~ | Icon\r | (readme|notes?|licen[cs]e)(\.txt)?
    | .*[.:]( db|ini|lnk|url|bak|tmp|swp|zip|desc|Identifier
            | md|pdf|rtf|docx?|odt|png|jpe?g|gif|bmp|svg|heic )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_FORBIDDEN = re.compile(r'[/\\:*?"<>|]|%(?=[0-9A-F]{2})|\.$')  # by some file system, or taken for an escape
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_SITE_FILES = {"users.csv", "revoked.txt", "site.toml"}  # they lie beside the users' folders


@lru_cache(maxsize=256)  # everyone has a 1.csv
def is_stray_file(name: str) -> bool:
    """Left by a file manager, an editor or a person, and never a signature."""
    return bool(_STRAY_FILE.fullmatch(name))


def is_stray_folder(name: str) -> bool:
    return bool(_STRAY_FOLDER.fullmatch(name))


def folder_name(user: str) -> str:
    """A name that Windows, macOS and Linux all accept: `a/b` is `a%2Fb`."""
    name = _FORBIDDEN.sub(lambda match: _escaped(match[0]), user)
    if is_stray_folder(name) or _WINDOWS_DEVICE.fullmatch(name) or name.lower() in _SITE_FILES:
        return _escaped(name[0]) + name[1:]
    return name


def user_of_folder(name: str) -> str:
    """Undoes `folder_name`. Any other name, such as `50%40`, stands for itself."""
    user = unquote(name)
    return user if folder_name(user) == name else name


def _escaped(character: str) -> str:
    return f"%{ord(character):02X}"
