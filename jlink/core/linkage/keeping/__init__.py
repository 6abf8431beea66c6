"""Keep a linkage, and hand it over. docs/keeping.md specifies the file format."""

from jlink.core.linkage.keeping.exporting import export
from jlink.core.linkage.keeping.reporting import report
from jlink.core.linkage.keeping.saving import load, save

__all__ = ["export", "load", "report", "save"]
