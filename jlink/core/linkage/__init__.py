"""Record linkage."""

from jlink.core.linkage.api import link, load
from jlink.core.linkage.linkage import Linkage
from jlink.core.linkage.results.cutoffs import Cutoffs
from jlink.core.linkage.store.inputs import Inputs

__all__ = ["Cutoffs", "Inputs", "Linkage", "link", "load"]
