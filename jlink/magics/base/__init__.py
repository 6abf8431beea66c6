"""What the magics share. A magic's declaration needs only the names here."""

from jlink.magics.base.declaring import COLUMN, FLAG, FORMULA, TABLE, VARIABLE, Magic, Option

__all__ = ["COLUMN", "FLAG", "FORMULA", "TABLE", "VARIABLE", "Magic", "Option"]
