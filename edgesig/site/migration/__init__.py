"""Moves what releases 0.1.0 and 0.2.0 kept in files into site.db.

A file is removed only after its content is committed, so each step may be killed and run again.
"""

from edgesig.site.migration.folder import has_old_files, migrate, was_erased
from edgesig.site.migration.sealed_data import migrate_sealed_data

__all__ = ["has_old_files", "migrate", "migrate_sealed_data", "was_erased"]
