"""Record linkage."""

from jlink.core.linkage.api import link
from jlink.core.linkage.results.cutoffs import Cutoffs
from jlink.core.linkage.results.linkage import Linkage

__all__ = ["Cutoffs", "Linkage", "link"]
