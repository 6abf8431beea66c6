"""The ways to allow for false links, the default first. They are named here, where no engine is loaded."""

LINKAGE_METHODS = ("joint", "lahiri-larsen", "scheuren-winkler", "scheuren-winkler-1997", "draws", "naive")
FILE_METHODS = ("chambers", "chambers-ratio", "lahiri-larsen", "mixture", "naive")
