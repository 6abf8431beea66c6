"""Keep a linkage, and hand it over. docs/saving.md specifies the file format."""

from jlink.core.linkage.io.exporting import WRITERS, export, exportable
from jlink.core.linkage.io.reporting import report
from jlink.core.linkage.io.saving import load, save, versions

__all__ = ["WRITERS", "export", "exportable", "load", "report", "save", "versions"]
