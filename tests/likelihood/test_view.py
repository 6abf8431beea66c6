import pytest
from playwright.sync_api import expect

import jlink


def test_sliders_move_one_sample_and_leave_the_result_alone(shell):
    result = shell.run("%likelihood binomial --successes 2 --n 10")
    view = shell.view
    view.add.click()
    view.counts.by_name["n"].value = 100
    view.counts.by_name["successes"].value = 20
    assert "0.03636 to 0.4994" in view.reading and "0.1297 to 0.2854" in view.reading
    view.counts.by_name["n"].value = 5
    assert view.result.samples["2"].summary == {"successes": 5, "n": 5}
    view.sample.value = "1"
    assert view.counts.read() == {"successes": 2, "n": 10}
    assert list(result.samples) == ["1"] and not view.error


@pytest.mark.parametrize(
    "line",
    [
        "binomial --successes 0 5000 --n 10000",
        "poisson --events 0 --n 0.25",
        "hypergeometric --n1 25 --n2 60 --m 0 5",
        "cauchy --values 12 3 -3",
        "cauchy --values 12 3 -3 4 --scale free",
        "normal purity --column purity --by standard",
        "fit",
        "decay --bounds 0 inf",
    ],
)
def test_every_model_draws_on_every_scale(shell, line):
    purity = jlink.datasets.table("purity")
    shell.push(purity=purity, fit=jlink.regress("standard ~ purity", purity, family="binomial"))
    shell.run("import math\ndef decay(rate): return 3 * math.log(rate) - 6 * rate")
    shell.run(f"%likelihood {line}")
    view = shell.view
    for scale in ("Log", "Likelihood"):
        view.scale.value = scale
        assert not view.error and scale.lower() in view.plot.chart.y.label.lower()
    view.level.value = 0.5
    view.parameter.value = view.result.parameters[0]
    assert not view.error and "50% likelihood interval" in view.reading


def test_sample_names_stay_text(shell):
    shell.push(samples={"<b>a</b>": [0, 1], "b": [1, 1]})
    shell.run("%likelihood bernoulli samples")
    assert "&lt;b&gt;a" in shell.view.figures.value


def test_moving_a_slider_changes_the_figures_in_the_browser(lab):
    lab.open("%load_ext jlink", "%likelihood binomial --successes 2 --n 10").run()
    expect(lab.reading()).to_contain_text(
        "greatest at 0.2, with a 95% likelihood interval of 0.03636 to 0.4994"
    )
    lab.slide("Successes", 0.5)
    expect(lab.reading()).to_contain_text("greatest at 0.5")
    lab.slide("Level", 0)
    expect(lab.reading()).to_contain_text("50% likelihood interval of 0.3946 to 0.6054")
    assert not lab.errors
