"""Faults of the stored state."""

from pathlib import Path

from edgesig.errors import Code, EdgesigError


class StateError(EdgesigError):
    """The state cannot be trusted or written, so no door opens."""

    code = Code.STATE_UNWRITABLE


class DamagedState(StateError):
    code = Code.STATE_DAMAGED

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path}: the state is damaged ({cause}); run: edgesig recover")
