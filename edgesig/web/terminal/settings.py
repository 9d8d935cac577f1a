"""terminal.toml, and the page's wording."""

import re
import tomllib
from pathlib import Path

import msgspec

from edgesig.errors import EdgesigError

DEFAULT_CONFIG = Path("/etc/edgesig/terminal.toml")
DEFAULT_PORT = 8441
SERVICE_STATE = Path("/var/lib/edgesig-terminal")
LANGUAGES = {path.stem: path for path in sorted(Path(__file__).with_name("wording").glob("*.toml"))}


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    shop: str = "edgesig"
    language: str = "en"
    site: str = str(SERVICE_STATE / "shop.sealed")
    door: str = ""
    wording: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self._base_language not in LANGUAGES and not self.wording:
            raise ValueError(f"language: there are {', '.join(LANGUAGES)}; for another, add [wording]")
        english = phrases("en")
        for key, phrase in self.wording.items():
            if key not in english:
                raise ValueError(f"[wording] has no phrase {key}; `edgesig terminal --wording` lists them")
            if unknown := blanks(phrase) - blanks(english[key]):
                raise ValueError(f"[wording] {key} cannot fill in {min(unknown)}")

    @property
    def words(self) -> dict[str, str]:
        language = self._base_language
        return phrases(language if language in LANGUAGES else "en") | self.wording

    @property
    def _base_language(self) -> str:
        return re.split("[-_]", self.language.lower())[0]


def read_settings(path: Path | None) -> Settings:
    if path is None and not DEFAULT_CONFIG.exists():
        return Settings()
    path = path or DEFAULT_CONFIG
    try:
        settings = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Settings)
    except UnicodeDecodeError:
        raise EdgesigError(f"{path}: the text is not UTF-8; save the file as UTF-8") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise EdgesigError(f"{path}: {error}") from None
    return msgspec.structs.replace(settings, site=str(path.parent / settings.site))


def phrases(language: str) -> dict[str, str]:
    return tomllib.loads(LANGUAGES[language].read_text("utf-8"))


def blanks(phrase: str) -> set[str]:
    return set(re.findall(r"\{.*?\}", phrase))
