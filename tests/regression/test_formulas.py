"""What a formula means, and what it must never do."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from jlink import JlinkError, regress


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": rng.uniform(1, 9, 120), "z": rng.normal(size=120), "k": rng.integers(1, 4, 120)}
    )
    table = table.assign(g=rng.choice(list("abc"), 120), h=rng.choice(["no", "yes"], 120), flag=table.z > 0.3)
    return table.assign(y=table.x + (table.g == "b") * table.z + rng.normal(size=120))


@pytest.mark.parametrize(
    "terms",
    [
        "1",
        "x * g + np.log(x) + I(x**2)",
        "0 + g + h",
        "g:h",
        "g * h - g",
        "g / x",
        "x:g - 1",
        "(x + z + h) ** 2",
        "C(k) * flag",
        "I(x > 5) + I(g == 'a')",
        "center(x) * g",
        "C(g, Treatment('b')) + C(k, Treatment(reference=2))",
    ],
)
def test_designs_and_labels_are_those_of_statsmodels(people, terms):
    from statsmodels.formula.api import ols

    ours, theirs = regress(f"y ~ {terms}", people), ols(f"y ~ {terms}", people).fit()
    assert_allclose(ours.predict(people.head(3)), theirs.fittedvalues[:3])
    assert_allclose(ours.params[theirs.params.index], theirs.params)
    assert_allclose(ours.bse[theirs.params.index], theirs.bse)
    assert ours.rsquared == pytest.approx(theirs.rsquared)


@pytest.mark.parametrize(
    ("terms", "same"),
    [
        ("bs(x, df=5) + g", "bs(x, df=5) + g"),
        ("bs(log(x), knots=[1, 1.5], degree=2)", "bs(np.log(x), knots=[1, 1.5], degree=2)"),
        ("cr(x, df=3)", "cr(x, df=3, constraints='center')"),
        ("poly(x, 3) * h", "(x + I(x**2) + I(x**3)) * h"),
        ("poly(x, degree=2, raw=True)", "x + I(x**2)"),
        ("scale(x) + z", "x + z"),
    ],
)
def test_transforms_remember_the_fitted_rows(people, terms, same):
    from statsmodels.formula.api import ols

    ours, theirs = regress(f"y ~ {terms}", people), ols(f"y ~ {same}", people).fit()
    assert_allclose(ours.predict(people.head(3)), theirs.fittedvalues[:3])
    assert ours.rsquared == pytest.approx(theirs.rsquared)
    assert np.isfinite(ours.predict(people.head(1).assign(x=12))[0])


@given(
    st.text(min_size=1, max_size=12)
    | st.sampled_from(["class", "Intercept", "a:b", "a`b", "log", "1", "~", "_0"])
)
def test_any_column_name_works(people, name):
    table = pd.DataFrame({name: people.x, "the response": people.y})
    quoted = "`" + name.replace("`", "``") + "`"
    fit = regress(f"`the response` ~ {quoted} + log({quoted})", table)
    assert_allclose(fit.params, regress("y ~ x + log(x)", people).params)
    assert fit.params.index.is_unique
    assert_allclose(regress(fit.formula, table).predict({name: 2}), fit.params @ [1, 2, np.log(2)])


def test_bare_names_may_hold_dots_and_keywords(people):
    table = people.rename(columns={"x": "Solar.R", "z": "lambda", "k": "età"})
    assert list(regress("y ~ Solar.R + lambda + età", table).params.index[1:]) == ["Solar.R", "lambda", "età"]


def test_names_match_in_any_letter_case_unless_two_fit(people):
    fit = regress("y ~ x", people.rename(columns=str.upper), cluster="k")
    assert fit.bse["X"] == regress("y ~ x", people, cluster="k").bse["x"]
    with pytest.raises(JlinkError, match="no column 'age'"):
        regress("y ~ age", people.assign(Age=people.x, AGE=people.z))


def test_nothing_is_run_as_code(people, tmp_path):
    code = f"open('{tmp_path}/ran', 'w')"
    table = people.assign(**{code: people.z**2}, g=people.g.replace("a", code))
    assert code in regress("y ~ .", table).params
    for terms in (
        code,
        f"I({code})",
        f"{{{code}}}",
        "I(x.__class__)",
        f"bs(x, df={code})",
        "bs(x, df=z)",
        "scale(x, _state=1)",
        "I([z for z in x])",
        "I((x).dump('f'))",
    ):
        with pytest.raises(JlinkError):
            regress(f"y ~ {terms}", people)
    assert not list(tmp_path.iterdir())


def test_a_bare_power_is_a_power(people):
    assert list(regress("y ~ x + x^2 + log(x)**3", people).params.index[2:]) == [
        "I(x ** 2)",
        "I(log(x) ** 3)",
    ]


def test_reference_level(people):
    plain, turned = regress("y ~ g", people), regress("y ~ C(g, ref='b')", people)
    assert turned.params["C(g, ref='b')[T.a]"] == pytest.approx(-plain.params["g[T.b]"])


@pytest.mark.parametrize("spell", [str, lambda value: f" {value} ".replace(".", ",")])
def test_numbers_stored_as_text_are_numbers(people, spell):
    table = people.assign(x=people.x.map(spell), y=people.y.map(spell), k=people.k.astype(str))
    table.loc[[3, 4], "x"] = ["n/a", ""]
    fit = regress("y ~ x + C(k)", table)
    pd.testing.assert_series_equal(fit.params, regress("y ~ x + C(k)", people.drop([3, 4])).params)
    assert "2 rows dropped for missing values (x: 2)" in repr(fit)


def test_codes_with_leading_zeros_are_categories(people):
    fit = regress("y ~ k", people.assign(k="0" + people.k.astype(str)))
    assert list(fit.params.index) == ["Intercept", "k[T.02]", "k[T.03]"]
    assert fit.predict({"k": "02"})[0] == pytest.approx(people.y[people.k == 2].mean())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ typo", "holds numbers, but also text.*'<5'"),
        ("y ~ grouped", "not a plain number.*'1,000'"),
        ("y ~ name", "120 different texts"),
        ("y ~ coded", "120 different texts or categories"),
        ("y ~ cased", "only in letter case"),
        ("y ~ when", "dates"),
        ("y ~ xx", "no column 'xx'.*did you mean 'x'"),
        ("y ~ blood fat", "backticks.*`blood fat`"),
        ("y ~ lg(x)", "did you mean 'log'"),
        ("y ~ log(z)", r"log\(z\) is undefined.* rows \("),
        ("y ~ I(log(z) > 0)", "undefined"),
        ("y ~ log(g)", "g holds text"),
        ("y ~ I(g == 'd')", "False in every row"),
        ("y ~ C(g, ref='d')", "no level 'd'"),
        ("y ~ C(name):C(x)", "limits"),
        ("y ~ bs(x, df=1)", r"cannot compute bs\(x, df=1\)"),
        ("y ~ scale(g)", "g holds text"),
        ("y ~ log(scale(x))", "makes a term"),
        ("y ~ x + y", "both sides"),
        ("g ~ x", "response g holds text"),
        ("y ~ 2 * x", "inside I"),
        ("y ~ x | g", "cannot read"),
        ("y ~ 0", "no coefficient"),
        ("y + x", "one ~"),
    ],
)
def test_messages(people, formula, message):
    table = people.assign(
        typo=people.x.astype(str).where(people.index != 7, "<5"),
        grouped=[f"1,{row:03}" for row in people.index],
        name=[f"person {row}" for row in people.index],
        coded=people.x.astype(str).astype("category"),
        cased=people.h.where(people.index != 7, "Yes"),
        when=pd.Timestamp("2020"),
        **{"blood fat": people.z},
    )
    with pytest.raises(JlinkError, match=message):
        regress(formula, table)


def test_predictions_keep_the_index_and_name_unknown_levels(people):
    fit = regress("y ~ x + g + C(k)", people)
    new = people.head(3).assign(x=[np.nan, *people.x[1:3]]).set_axis(list("aab"))
    expected = pd.Series([np.nan, *fit.fittedvalues[1:3]], list("aab"))
    pd.testing.assert_series_equal(fit.predict(new), expected)
    with pytest.raises(JlinkError, match="no rows with g = d"):
        fit.predict({"x": 1, "g": "d", "k": 1})
    with pytest.raises(JlinkError, match="x holds text"):
        fit.predict({"x": "many", "g": "a", "k": 1})
