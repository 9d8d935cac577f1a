"""terminal.toml, and the page's wording."""

import re
import tomllib
from pathlib import Path

import msgspec

from edgesig.settings_file import read_settings

DEFAULT_CONFIG = Path("/etc/edgesig/terminal.toml")
DEFAULT_PORT = 8441
SERVICE_STATE = Path("/var/lib/edgesig-terminal")
LANGUAGES = {path.stem: path for path in sorted(Path(__file__).with_name("wording").glob("*.toml"))}


class TerminalSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    shop: str = "edgesig"
    language: str = "en"
    site: Path = SERVICE_STATE / "shop.sealed"
    door: str = ""
    wording: dict[str, str] = {}

    def __post_init__(self) -> None:
        is_translated = self.wording and re.fullmatch("[a-z]{2,3}", self._base_language)
        if self._base_language not in LANGUAGES and not is_translated:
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


def load_settings(path: Path | None) -> TerminalSettings:
    return (
        read_settings(path or DEFAULT_CONFIG, TerminalSettings)
        if path or DEFAULT_CONFIG.exists()
        else TerminalSettings()
    )


def phrases(language: str) -> dict[str, str]:
    return tomllib.loads(LANGUAGES[language].read_text("utf-8"))


def blanks(phrase: str) -> set[str]:
    return set(re.findall(r"\{.*?\}", phrase))
