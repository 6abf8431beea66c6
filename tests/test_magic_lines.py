"""Any line given to a real magic ends in a result or a one-line message."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.error import UsageError
from support.strategies import magic_lines

import jlink
import jlink.magics

STARTS = {
    "link": "a b",
    "fsfit": "a b",
    "capture_recapture": "--n1 30 --n2 40 --m 10",
    "regress": '"age ~ postcode" a',
    "survival": '"sex" a --event age --end 70',
    "likelihood": "normal a --column age",
    "ecological": "a --x age --y postcode --by sex",
    "impute": "a --m 2 --iterations 2",
}
VALUES = ("a", "b", "age", "sex", "id", "sex=0.9", "0", "2", "0.5", "-1", "inf", "yes", "nothing")


@pytest.mark.parametrize("name", jlink.magics.names())
def test_any_line_gives_a_result_or_a_message(name, terminal):
    a, b = (table.astype({"postcode": float}) for table in jlink.datasets.people(30, error=0))
    terminal.push(a=a, b=b)
    terminal.run(f"%{name} --help")
    options = sorted(set(re.findall(r"--[\w-]+", terminal.printed)) - {"--help"})
    settings_given = st.lists(
        st.tuples(st.sampled_from(options), st.sampled_from(VALUES)).map(" ".join), max_size=2
    )

    @settings(max_examples=60)
    @given(
        settings_given.map(lambda words: " ".join([STARTS[name], *words])) | magic_lines(*options, *VALUES)
    )
    def check(line):
        try:
            result = terminal.ipython.run_line_magic(name, line)
        except UsageError as error:
            assert len(str(error).splitlines()) == 1
        else:
            assert result is None or result.reading  # an empty line prints the help

    check()
