"""A backup that waits to be downloaded."""

import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

from edgesig.site.recovery.backups import back_up


class Backup:
    """A server cannot tell whether a download was kept, so the site does not count it yet."""

    def __init__(self, folder: Path, key_path: Path, passphrase: str) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="edgesig-backup-")
        self.file = Path(self._scratch.name) / f"edgesig-{date.today()}.backup"
        self.made = datetime.now(UTC)
        self.was_downloaded = False
        try:
            back_up(folder, key_path, self.file, passphrase, is_counted=False)
        except BaseException:
            self.discard()
            raise

    def discard(self) -> None:
        self._scratch.cleanup()
