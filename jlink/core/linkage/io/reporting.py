"""A report of how a linkage was made and how good it is thought to be. It holds no record values or ids."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from jlink.charts import palette
from jlink.charts.marks import Axis, Bars, Chart
from jlink.core.linkage.deterministic import RulesFit
from jlink.core.linkage.io.earlier import is_report
from jlink.core.linkage.io.groups import guidelines, who_was_linked
from jlink.core.linkage.io.page import figure, heading, listing, page, paragraph, renamed, table
from jlink.core.linkage.io.saving import versions
from jlink.core.linkage.io.values import choices
from jlink.core.linkage.io.writing import Location, replacing
from jlink.core.linkage.posterior import SampledFit
from jlink.core.linkage.results import summaries
from jlink.core.linkage.results.cutoffs import DECISIONS, LINK
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.review.audit import current_audit
from jlink.core.tables.records import may_lack_header

COLOURS = {"non-link": palette.GREY, "review": palette.ORANGE, "link": palette.BLUE}
MODEL = (
    "Values were harmonised for comparison only, and each field of a pair was given a level of agreement. A "
    "Fellegi-Sunter model was fitted by EM: m is the probability of a level among matches, and u among "
    "other pairs. A field may depend on others, and agreement on a rare value counts for more. A record has "
    "at most one partner in a table that is free of duplicates."
)
SAMPLED = (
    "The links and the parameters were then sampled from their posterior, and probabilities are its means."
)
BY_RULE = (
    "The links follow a rule: a pair is linked if its score is above the upper cutoff and no competitor scores "
    "as much. The model served only to estimate the errors, and to choose the cutoff if none was given."
)
ASSUMPTIONS = (
    "Expected errors are sums of the model's probabilities, and hold as far as the model does. Missed "
    "matches include those left for review and an estimate of those that were never compared."
)


def report(linkage: LinkageState, path: Location, by: Any = None) -> None:
    """Write the report as one HTML file."""
    labels = list(map(str, linkage.inputs.labels))
    title = f"Duplicates in {labels[0]}" if len(labels) == 1 else f"Linkage of {', '.join(labels)}"
    sections = (_result, _errors, partial(who_was_linked, by=by), _method, _blocking, guidelines, _choices)
    parts = [part for section in sections for part in section(linkage)]
    html = page(
        title, [renamed(part, numbered) for part in parts] if (numbered := _numbered(linkage)) else parts
    )
    with replacing(path, "an earlier report", is_report) as draft:
        draft.write_text(html, "utf-8")


def _numbered(linkage: LinkageState) -> dict[str, str]:
    """A number for each column name that may be a value, as when a file without a header was read with one."""
    doubtful = filter(may_lack_header, linkage.inputs.samples)
    return {str(name): f"column {n}" for table in doubtful for n, name in enumerate(table.columns, 1)}


def _result(linkage: LinkageState) -> Iterator[str]:
    inputs, listed, decisions = linkage.inputs, linkage.ranking().listed, linkage.decisions
    yield paragraph(summaries.reading(linkage.fit, linkage.counts, linkage.errors), "reading")
    yield from (paragraph(caution, "caution") for caution in summaries.cautions(linkage.fit))
    linked = inputs.source(np.unique(np.concatenate(linkage.rows(listed & (decisions == LINK)))))
    described = {"Table": inputs.labels, "Records": inputs.sizes, "Free of duplicates": linkage.unique}
    yield table(
        pd.DataFrame(described | {"Records in a link": np.bincount(linked, minlength=len(inputs.sizes))})
    )
    weights = linkage.fit.weights
    by_decision = {
        name: weights[listed & (decisions == code) & np.isfinite(weights)]
        for code, name in enumerate(DECISIONS)
    }
    if by_decision := {name: values for name, values in by_decision.items() if len(values)}:
        yield figure(
            _histogram(by_decision, "Score" if isinstance(linkage.fit, RulesFit) else "Weight (bits)")
        )


def _histogram(weights: Mapping[str, np.ndarray], label: str) -> Chart:
    """A bar for each decision in each bin, on a log scale, for the doubtful pairs are few."""
    every = np.concatenate(list(weights.values()))
    low, high = np.floor(every.min()), np.floor(every.max()) + 1
    width = np.ceil((high - low) / 40)
    edges, bar = low + width * np.arange(np.ceil((high - low) / width) + 1), 0.9 * width / len(weights)
    marks = [
        Bars(
            edges[:-1] + bar * (rank + 0.5),
            np.histogram(values, edges)[0],
            width=bar,
            colour=COLOURS[name],
            label=name,
        )
        for rank, (name, values) in enumerate(weights.items())
    ]
    return Chart(marks, x=label, y=Axis("Pairs", log=True, limits=(0.5, None)), title="Pairs by decision")


def _errors(linkage: LinkageState) -> Iterator[str]:
    counts, cutoffs, matches = linkage.counts, linkage.cutoffs, linkage.expected_matches
    scale = "score" if isinstance(linkage.fit, RulesFit) and cutoffs.scale == "weight" else cutoffs.scale
    false, missed = linkage.errors["estimate"]
    yield heading("Decisions and errors")
    figures = {
        f"Lower cutoff ({scale})": f"{cutoffs.lower:.9g}",
        f"Upper cutoff ({scale})": f"{cutoffs.upper:.9g}",
        "Links": counts.links,
        "Pairs left for review": counts.review,
        "Expected matches": f"{matches:,.1f}",
        "Expected false links": _of(false, counts.links, "links"),
        "Expected missed matches": _of(missed, matches, "matches"),
    }
    for name, verdicts in (("Reviewed", linkage.judged), ("Audited", linkage.audited)):
        figures |= {f"{name}: {word}": count for word, count in sorted(Counter(verdicts.values()).items())}
    yield listing(figures, "Figure", "Value")
    yield paragraph(ASSUMPTIONS)
    if linkage.audited and len(rates := (audit := current_audit(linkage)).table().dropna()):
        yield paragraph(f"A random sample of pairs was judged without their scores. {audit.reading}")
        yield table(rates.rename_axis("measure").reset_index())
    if isinstance(linkage.base_fit, SampledFit):
        yield paragraph(linkage.base_fit.posterior.reading)
        yield table(linkage.base_fit.posterior.table().reset_index())


def _of(part: float, whole: float, name: str) -> str:
    return f"{part:,.1f} ({part / whole:.2%} of the {name})" if whole >= 1 else f"{part:,.1f}"


def _method(linkage: LinkageState) -> Iterator[str]:
    fit = linkage.base_fit
    yield heading("Method")
    yield paragraph(
        " ".join([*isinstance(fit, RulesFit) * [BY_RULE], MODEL, *isinstance(fit, SampledFit) * [SAMPLED]])
    )
    settled = "settled" if fit.converged else "had not settled"
    yield paragraph(f"The model was learned from about {fit.fitted_on:,.0f} matches, and the fit {settled}.")
    names = {"agree": "weight if equal", "differ": "weight if different", "depends_on": "depends on"}
    yield table(summaries.field_table(linkage.fit).reset_index().rename(columns=names))
    if linkage.left_out:
        yield listing(linkage.left_out, "Left out", "Because it")
    yield heading("Levels of agreement")
    yield paragraph(
        "A weight is log2(m/u), before dependence and rarity. Pairs are the plausible ones at the level."
    )
    levels = summaries.level_table(linkage.fit).reset_index()
    yield table(
        levels.assign(field=levels["field"].mask(levels["field"].duplicated(), "")).round({"matches": 1})
    )


def _blocking(linkage: LinkageState) -> Iterator[str]:
    fit = linkage.fit
    yield heading("Blocking")
    yield paragraph(
        f"For the model, {fit.candidates:,} of {fit.scope.pairs.sum():,.0f} possible pairs were compared, "
        f"thought to hold {fit.blocking_recall:.1%} of the matches. Recall is estimated for each rule alone."
    )
    yield table(summaries.rule_table(fit).reset_index())


def _options(options: Mapping[str, Any]) -> str:
    return listing({name: repr(value) for name, value in choices(options).items()}, "Option", "Value")


def _choices(linkage: LinkageState) -> Iterator[str]:
    yield heading("Options")
    yield paragraph("Whatever is not listed had its default, or was chosen from the data as shown above.")
    yield _options(linkage.options)
    if linkage.refitted:
        yield paragraph("The model was then fitted again, with the verdicts as labels.")
    for options in linkage.passes:
        yield paragraph("The records left over were linked in a further pass, with a model of its own:")
        yield _options(options)
    yield paragraph("Made with " + ", ".join(" ".join(entry) for entry in versions(linkage).items()) + ".")
