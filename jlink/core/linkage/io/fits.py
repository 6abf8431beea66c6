"""What a method found, in a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.deterministic import RulesFit
from jlink.core.linkage.io.archive import Archive, column, require, require_below
from jlink.core.linkage.io.models import level_columns, levels_in, put_model, read_model
from jlink.core.linkage.io.values import from_json, to_json
from jlink.core.linkage.model.estimate import Tally
from jlink.core.linkage.model.fit import FieldFacts, Fit, RuleFacts
from jlink.core.linkage.posterior import Posterior, SampledFit
from jlink.core.linkage.store.pairs import pack

_COUNTS = ("pairs", "variance", "counted")


def put_fit(archive: Archive, fit: Fit) -> None:
    facts: dict[str, Any] = {
        "table_order": fit.sources.tolist(),
        "unique": fit.scope.unique.tolist(),
        "seen_share": float(fit.seen_share),
        "blocking_recall": float(fit.blocking_recall),
        "blocking": [
            {"rule": rule, "pairs": int(n), "recall": to_json(share)} for rule, n, share in fit.rules
        ],
        "candidates": int(fit.candidates),
        "fitted_on": float(fit.fitted_on),
        "trace": to_json(list(fit.trace)),
        "converged": bool(fit.converged),
        "seeds": list(fit.seeds),
    }
    pairs = {"left": fit.pairs.left, "right": fit.pairs.right}
    pairs |= {"ratio": fit.ratios, "probability": fit.probability} | level_columns(
        fit.fields, fit.pairs.levels
    )
    pairs |= {f"commonness_{index}": values for index, values in enumerate(fit.pairs.term_frequency.T)}
    if isinstance(fit, RulesFit):
        facts["rules"] = {"complete_from": to_json(fit.complete_from), "threshold": fit.threshold}
        pairs["score"] = fit.weights
    if isinstance(fit, SampledFit):
        facts["posterior"] = {"quantities": list(fit.posterior.quantities)}
        arrays = fit.posterior.arrays()
        for name in ("certain", "doubtful", "chosen", "lost", "traces"):
            archive.put_array(f"posterior/{name}.npy", arrays[name])
    patterns = dict(zip(_COUNTS, fit.patterns.counts.T, strict=True)) | {"matches": fit.pattern_matches}
    archive.put_json("fit.json", facts)
    archive.put_table("records.parquet", {"row": fit.rows})
    archive.put_table("pairs.parquet", pairs)
    archive.put_table("patterns.parquet", patterns | level_columns(fit.fields, fit.patterns.levels))
    put_model(archive, fit.fields, fit.model)


def read_fit(archive: Archive, sizes: Sequence[int]) -> Fit:
    facts, table, patterns = (
        archive.json("fit.json"),
        *map(archive.table, ("pairs.parquet", "patterns.parquet")),
    )
    fields, model = read_model(archive, len(sizes))
    sources, rows = np.array(facts["table_order"]), column(archive.table("records.parquet"), "row", np.int32)
    require(sorted(sources) == list(range(len(sizes))) and len(facts["unique"]) == len(sizes), "table_order")
    require(np.array_equal(np.sort(rows), np.arange(sum(sizes))), "records.parquet")
    scope = Scope.of(np.take(sizes, sources), np.array(facts["unique"], bool))
    pairs, levels = _pairs(table, fields, scope), levels_in(fields, patterns)
    counts = np.column_stack([column(patterns, name, float) for name in _COUNTS])
    parts: dict[str, Any] = {
        "fields": fields,
        "sources": sources,
        "rows": rows,
        "scope": scope,
        "model": model,
        "pairs": pairs,
        "ratios": column(table, "ratio", float),
        "probability": column(table, "probability", float),
        "seen_share": float(facts["seen_share"]),
        "blocking_recall": float(facts["blocking_recall"]),
        "rules": [
            RuleFacts(one["rule"], one["pairs"], from_json(one["recall"])) for one in facts["blocking"]
        ],
        "candidates": int(facts["candidates"]),
        "fitted_on": float(facts["fitted_on"]),
        "trace": from_json(facts["trace"]),
        "converged": bool(facts["converged"]),
        "seeds": tuple(facts.get("seeds", (0, 1.0))),  # format 1 has none
        "patterns": Tally(levels, model.states_of(levels), counts),
        "pattern_matches": column(patterns, "matches", float),
    }
    require_below(parts["probability"], 1 + 1e-9, "probability")
    if "rules" in facts:
        floor, threshold = (float(from_json(facts["rules"][name])) for name in ("complete_from", "threshold"))
        scored, scores = pack(pairs.left, pairs.right), column(table, "score", float)
        return RulesFit(**parts, scored=scored, scores=scores, complete_from=floor, threshold=threshold)
    if "posterior" in facts:
        return SampledFit(
            **parts, posterior=_posterior(archive, facts["posterior"]["quantities"], len(pairs))
        )
    return Fit(**parts)


def _pairs(table: Any, fields: Sequence[FieldFacts], scope: Scope) -> Compared:
    left, right = column(table, "left", np.int32), column(table, "right", np.int32)
    require_below(np.append(left, right), scope.starts[-1], "pairs.parquet")
    require((left < right).all() and (np.diff(pack(left, right)) > 0).all(), "pairs.parquet")
    term_frequency = [column(table, f"commonness_{index}", np.float32) for index in range(len(fields))]
    return Compared(left, right, levels_in(fields, table), np.column_stack(term_frequency))


def _posterior(archive: Archive, quantities: list[str], pairs: int) -> Posterior:
    arrays = {
        name: archive.array(f"posterior/{name}.npy", np.int64, None)
        for name in ("certain", "doubtful", "lost")
    }
    require_below(np.append(arrays["certain"], arrays["doubtful"]), pairs, "the posterior")
    arrays["chosen"] = archive.array(
        "posterior/chosen.npy", bool, len(arrays["lost"]), len(arrays["doubtful"])
    )
    arrays["traces"] = archive.array("posterior/traces.npy", float, len(quantities), None, None)
    return Posterior.from_arrays(arrays | {"quantities": np.array(quantities, str)})
