import pytest
from hypothesis import given
from hypothesis import strategies as st

from jlink import JlinkError
from jlink.widgets.typed import ListSlider, Slider, parse


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5%", 0.05),
        ("12,500", 12_500),
        ("1 250 000.5", 1_250_000.5),
        ("12,5", 12.5),
        ("0,500", 0.5),
        (" −1E-3", -0.001),
        *((odd, None) for odd in ("", "5x", "1,2,3", "1.2.3", "nan", "1e999", "1_0")),
    ],
)
def test_parsing(text, value):
    assert parse(text) == value


@given(st.floats(-1e12, 1e12), st.booleans())
def test_the_box_shows_the_value(value, percent):
    slider = Slider(value, "x", 0, 1, 0.1, percent=percent)
    assert slider.value == value
    assert parse(slider.box.value) == pytest.approx(value, rel=1e-11)


def test_a_move_lands_on_a_step():
    slider = Slider(20.5, "x", 10.3, 30, 0.1)
    slider.track.value += 2
    assert (slider.value, slider.box.value) == (20.7, "20.7")


def test_counts_and_rates_are_taken_as_typed_or_refused(shell):
    shell.run("r = %capture_recapture --n1 25 --n2 60 --m 20")
    view, counts = shell.view, shell.view.counts.by_name
    view.missed.box.value, counts["n1"].box.value, counts["n2"].box.value = "5%", "12,500", "500"
    for slider, text in [
        (counts["m"], "501"),
        (counts["n1"], "12"),
        (counts["m"], "2.5"),
        (view.missed, "5"),
    ]:
        before, slider.box.value = slider.box.value, text
        assert view.error.endswith(f"not {text!r}") and slider.box.value == before
    r = shell.variables["r"]
    assert (r.n1, r.n2, r.m, r.errors.missed_link_rate) == (12_500, 500, 20, 0.05)


def test_a_level_is_taken_as_typed_and_a_strict_list_refuses_other_values(shell):
    shell.run("r = %capture_recapture --n1 25 --n2 60 --m 20")
    shell.view.level.box.value = "92.5%"
    assert shell.variables["r"].level == 0.925
    evens = ListSlider(2, "x", [0, 2, 4], strict=True)
    with pytest.raises(JlinkError, match="one of 0, 2, 4, not '3'"):
        evens.box.value = "3"
