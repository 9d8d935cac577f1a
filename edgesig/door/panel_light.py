"""What an access panel's verdict is, going by the light that it asks of us."""

from osdp import LEDColor, TemporaryLEDControlCode, commands

from edgesig.door.events import Outcome

VERDICTS = {LEDColor.Green: Outcome.YES, LEDColor.Red: Outcome.NO}


class PanelLight:
    """A temporary state shows over the permanent one. Panels rest on any colour, and repeat it at times."""

    def __init__(self) -> None:
        self._permanent: commands.PermanentLEDParams | None = None

    def verdict_of(self, command: commands.LED) -> Outcome | None:
        """It must see every command, also between badges, to know how the panel rests."""
        before, self._permanent = self._permanent, command.permanent or self._permanent
        if command.temporary and command.temporary.control_code is TemporaryLEDControlCode.Set:
            return VERDICTS.get(_colour(command.temporary))
        if not command.permanent or command.permanent == before:
            return None
        verdict = VERDICTS.get(_colour(command.permanent))
        # With no state before it, a steady red is more likely the panel's rest than a refusal.
        return None if verdict is Outcome.NO and before is None else verdict


def _colour(state: commands.TemporaryLEDParams | commands.PermanentLEDParams) -> LEDColor:
    return state.on_color if state.on_count and state.on_color is not LEDColor.Black else state.off_color
