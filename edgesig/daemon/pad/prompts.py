"""What a pad's screen says to the person who signs."""

import math
import time
from functools import partial

from edgesig.daemon.pad.pictures import CROSS, TICK, outcome_picture, prompt_picture
from firmware_io.screen import BLANK, Scene, Screen

DEFAULT_LANGUAGE = "en"
OUTCOME_SECONDS = 3.0
WORDING = {
    "en": {
        "sign": "Sign now",
        "retry": "Sign again",
        "match": "Accepted",
        "no_match": "Not accepted",
        "done": "Thank you",
    },
    "de": {
        "sign": "Jetzt unterschreiben",
        "retry": "Bitte noch einmal",
        "match": "Angenommen",
        "no_match": "Nicht angenommen",
        "done": "Danke",
    },
    "fr": {
        "sign": "Signez maintenant",
        "retry": "Signez à nouveau",
        "match": "Acceptée",
        "no_match": "Non acceptée",
        "done": "Merci",
    },
}
SYMBOLS = {"match": TICK, "done": TICK, "no_match": CROSS, "retry": CROSS}  # by the outcomes that are shown


class Prompts:
    def __init__(self) -> None:
        self._refused_at = -math.inf

    def ask(self, screen: Screen | None, language: str) -> None:
        """A prompt that cuts a refusal short asks to sign again, so that the refusal is not missed."""
        again = time.monotonic() < self._refused_at + OUTCOME_SECONDS
        if screen:
            screen.show(prompt_scene(_words(language, "retry" if again else "sign")))

    def tell(self, screen: Screen | None, language: str, outcome: str | None) -> None:
        """Takes the ink off the screen, whatever the outcome."""
        symbol = SYMBOLS.get(outcome or "")
        self._refused_at = time.monotonic() if symbol == CROSS else -math.inf
        if screen and outcome and symbol:
            picture = partial(outcome_picture, symbol, _words(language, outcome))
            screen.show(Scene(picture, seconds=OUTCOME_SECONDS))
        elif screen:
            screen.show(BLANK)


def prompt_scene(text: str) -> Scene:
    return Scene(partial(prompt_picture, text), inking=True)


def _words(language: str, subject: str) -> str:
    return WORDING.get(language, WORDING[DEFAULT_LANGUAGE])[subject]
