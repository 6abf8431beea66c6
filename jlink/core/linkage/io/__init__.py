"""Keep a linkage, and hand it over. docs/saving.md specifies the file format."""

from jlink.core.linkage.io.exporting import export, exportable
from jlink.core.linkage.io.reporting import report
from jlink.core.linkage.io.saving import load, save, versions

__all__ = ["export", "exportable", "load", "report", "save", "versions"]
