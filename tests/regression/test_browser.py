"""The view in real JupyterLab."""

from playwright.sync_api import expect

SETUP = "%load_ext jlink\nimport jlink\nages = jlink.datasets.table('age_income')"


def test_clicks_and_brushes_refit(lab):
    lab.open(SETUP, '%regress "income ~ age" ages').run()
    expect(lab.reading()).to_contain_text("0.2878")

    lab.click(lab.points(lab.chart("Residuals against fitted")).first)
    expect(lab.view()).to_contain_text("1 row excluded: 0.")
    expect(lab.reading()).to_contain_text("0.3167")

    lab.brush(lab.chart("income against age"), (0.9, 0.02), (0.99, 0.98))
    expect(lab.view()).to_contain_text("2 rows excluded: 0, 8.")
    expect(lab.reading()).to_contain_text("0.2852")

    lab.view().get_by_role("button", name="Restore all").click()
    lab.tab("Curves")
    lab.view().get_by_role("button", name="exponential").click()
    expect(lab.reading()).to_contain_text("0.1292·exp(0.1003·age)")
    assert not lab.errors
