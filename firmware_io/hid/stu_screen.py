"""A Wacom STU's screen. A thread of its own talks to it, so that a slow screen holds up nobody."""

import atexit
import errno
import logging
import queue
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress

from firmware_io.hid.models import Capability
from firmware_io.hid.stu_control import MONO, ZLIB_MONO, StuControl
from firmware_io.screen import BLANK, Scene

RETRY_SECONDS = 2.0
EXIT_SECONDS = 3.0  # that a process waits at its exit for the screen to be cleared

log = logging.getLogger(__name__)


class StuScreen:
    """It starts out blank. `release` is called once it is closed and has been cleared."""

    def __init__(
        self, control: StuControl, capability: Capability, rotate: int, release: Callable[[], None]
    ) -> None:
        self._control, self._rotate, self._release = control, rotate, release
        self._size, self._takes_zlib = (capability.width, capability.height), capability.takes_zlib
        self._wanted: queue.SimpleQueue[Scene | None] = queue.SimpleQueue()  # None closes it
        self._shown: Scene | None = BLANK  # None if that is unknown
        self._may_show_ink = False
        self._thread = threading.Thread(target=self._run, name="screen", daemon=True)
        self._thread.start()
        atexit.register(self._close_and_wait)

    def show(self, scene: Scene) -> None:
        self._wanted.put(scene)

    def close(self) -> None:
        self._wanted.put(None)

    def _close_and_wait(self) -> None:
        self.close()
        self._thread.join(EXIT_SECONDS)

    def _run(self) -> None:
        try:
            scene: Scene | None = BLANK
            while scene:
                self._try(scene)
                scene = self._following(scene)
            self._try(BLANK)
        finally:
            self._release()
            atexit.unregister(self._close_and_wait)

    def _following(self, scene: Scene) -> Scene | None:
        """Waits for the next scene to show. Those that are outdated by then are skipped."""
        try:
            following = self._wanted.get(timeout=scene.seconds if self._shown else RETRY_SECONDS)
        except queue.Empty:
            return BLANK if scene.seconds else scene
        while following and not self._wanted.empty():
            following = self._wanted.get()
        return following

    def _try(self, scene: Scene) -> None:
        if scene is self._shown is BLANK:
            return
        try:
            self._draw(scene)
            self._shown = scene
        except OSError as error:
            if self._shown and error.errno != errno.ENODEV:  # the pen's reader tells of unplugging
                log.warning("the pad's screen does not work: %s", error)
            self._shown = None
            self._clear_any_ink(scene)

    def _draw(self, scene: Scene) -> None:
        """Even a blank screen is sent as an image, because the pad's own clearing pauses the pen."""
        self._control.set_inking(False)
        self._send(scene.draw(*self._size, self._rotate))
        self._may_show_ink = scene.inking
        if scene.inking:
            self._control.set_inking(True)

    def _send(self, image: bytes) -> None:
        if self._takes_zlib:
            with suppress(OSError):
                return self._control.send_image(ZLIB_MONO, zlib.compress(image))
        return self._control.send_image(MONO, image)

    def _clear_any_ink(self, failed: Scene) -> None:
        """The last resort, which must wait while someone is to sign."""
        if self._may_show_ink and not failed.inking and self._wanted.empty():
            with suppress(OSError):
                self._control.clear_screen()
                self._may_show_ink = False
