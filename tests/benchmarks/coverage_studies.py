"""Bias and coverage in the simulated studies of ../shared: python tests/benchmarks/coverage_studies.py STUDY RUNS

The tables are linked as they come, with nothing but their ids. `--keys` prepares and names the keys by hand.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import jlink

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "shared" / "bench"))


def answer(fit, term, truth, sign=1):
    low, high = sorted(sign * fit.conf_int().loc[term])
    return {"error": sign * fit.params[term] - truth, "covered": low <= truth <= high, "width": high - low}


def mortality(seed, keys):
    from studies.mortality import END, make

    cohort, deaths, truth = make(seed=seed, mess=2)
    if keys:
        deaths[["last_name", "first_name"]] = deaths["Name of deceased"].str.extract(r"(.*), (\S*)")
        deaths = deaths.assign(
            dob=deaths["Date of birth"], ssn4=deaths.SSN.str[-4:], zip=deaths["Residence ZIP"]
        )
        deaths["sex"] = deaths.Gender.map({"1": "M", "2": "F"})
    on = ["first_name", "last_name", "sex", "dob", "ssn4", "zip"] if keys else None
    linkage = jlink.link(cohort, deaths, id=["pid", "Certificate no"], on=on)
    formula, times = "group + smoker + age + sex", {"entry": "entry", "event": "Date of death", "end": END}
    fit = jlink.survival(formula, linkage, **times)
    known = jlink.survival(formula, cohort.assign(**{"Date of death": truth.dod}), **times)
    for method, each in {"corrected": fit, "naive": fit.naive, "true links": known}.items():
        yield ("log HR of group H", method), answer(each, "group[T.W]", 0, -1)
        yield ("log HR of smokers", method), answer(each, "smoker", np.log(2))


def hospital(seed, keys):
    from studies.hospital import episodes

    people, stays = episodes(seed=seed)
    true = people.merge(stays, on="true")
    on = ["first_name", "last_name", "sex", "dob", "address", "zip"] if keys else None

    def linked(stays):
        return jlink.link(people.drop(columns="true"), stays.drop(columns="true"), id="id", on=on)

    linkage, effect = linked(stays), jlink.regress("cost ~ exposed", true).params["exposed"]
    fit = jlink.regress("cost ~ exposed", linkage)
    shuffled = jlink.regress("cost ~ exposed", linked(stays.sample(frac=1, random_state=seed)))
    yield ("cost", "against the true links"), answer(fit, "exposed", effect)
    yield ("cost", "against 500"), answer(fit, "exposed", 500)
    yield ("cost", "shuffled against unshuffled"), answer(shuffled, "exposed", fit.params["exposed"])
    counts = jlink.regress("n_links ~ exposed", linkage, "poisson")
    yield (
        ("log episodes", "against the true links"),
        answer(counts, "Intercept", np.log((true.exposed == 0).sum() / (people.exposed == 0).sum())),
    )


def survey(seed, keys):
    from studies.survey import make

    sample, register, population = make(seed=seed)
    on = ["first_name", "last_name", "sex", "birth_year", "county"] if keys else None
    linkage = jlink.link(sample.drop(columns="true"), register.drop(columns="true"), id="id", on=on)
    formula, design = "log_income ~ education", {"weights": "weight", "strata": "stratum", "cluster": "psu"}
    slope = jlink.regress(formula, population).params["education"]
    plain = jlink.impute(linkage)
    fits = {
        "imputed with the design": jlink.regress(formula, jlink.impute(linkage, **design)),
        "imputed without it": jlink.regress(formula, plain, **design),
        "complete rows": jlink.regress(formula, linkage, **design),
        "imputed, unweighted": jlink.regress(formula, plain),
    }
    for method, fit in fits.items():
        yield ("slope", method), answer(fit, "education", slope)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["mortality", "hospital", "survey"])
    parser.add_argument("runs", type=int)
    parser.add_argument("first_seed", type=int, nargs="?", default=1000)
    parser.add_argument("--keys", action="store_true")
    args, rows = parser.parse_args(), []
    for seed in range(args.first_seed, args.first_seed + args.runs):
        for (quantity, method), found in globals()[args.study](seed, args.keys):
            rows.append({"quantity": quantity, "method": method, **found})
        table = pd.DataFrame(rows).groupby(["quantity", "method"])
        summary = table.agg(
            bias=("error", "mean"),
            sd=("error", "std"),
            coverage=("covered", "mean"),
            width=("width", "median"),
        )
        if (done := seed - args.first_seed + 1) % 10 == 0 or done == args.runs:
            print(f"After {done} runs:", summary.round(4).to_string(), sep="\n", flush=True)
