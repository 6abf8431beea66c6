from jlink.magics.base import COLUMN, TABLE, Magic, Option

magic = Magic(
    "Take a correlation apart: among individuals, between groups and within them.",
    Option("table", "a table or a path", TABLE),
    Option("--x", "the explanatory column", COLUMN, required=True),
    Option("--y", "the outcome column", COLUMN, required=True),
    Option("--by", "the column that forms the groups", COLUMN, required=True),
    examples=["%ecological people --x income --y turnout --by region"],
)
