"""Check the A/B analysis and the exposure correction against planted truths, on simulated data.

    python -m benchmarks.experiments [--seeds 200]

Prints the figures, and exits non-zero if a promise is broken by more than simulation error.
"""

import sys
from collections import Counter

import click
import numpy as np
from scipy.stats import binomtest
from tabulate import tabulate

from recsys_dagster.progress import track
from tests.experiments.experiment_trials import HARMED_SEGMENT, Outcome, Scenario, Trial
from tests.experiments.exposure_trials import METRIC, curve_error, exposure_trial

NO_EFFECT = {"A/A": Scenario(), "A/A, 90:10": Scenario(share=0.1), "A/A, 10:90": Scenario(share=0.9)}
SCENARIOS = NO_EFFECT | {
    "starts +10%": Scenario(starts=0.1),
    "starts +5%": Scenario(starts=0.05),
    "starts +10%, watch time -12%": Scenario(starts=0.1, minutes_per_start=-0.2),
    "one segment -20%, others +10%": Scenario(starts=0.1, starts_in_segment=-0.2),
    "starts +10%, 15% of the arm lost": Scenario(starts=0.1, lost_users=0.15),
}


class Promises:
    def __init__(self) -> None:
        self.rows: list[tuple[str, str, str, bool]] = []

    def add(
        self, claim: str, happened: list[bool], at_least: float | None = None, at_most: float = 1
    ) -> None:
        bound, side = (at_most, "greater") if at_least is None else (at_least, "less")
        kept = binomtest(int(sum(happened)), len(happened), bound, alternative=side).pvalue > 0.01
        promise = f"at {'most' if at_least is None else 'least'} {bound:.0%}"
        self.rows.append((claim, f"{np.mean(happened):.1%}", promise, bool(kept)))


def check_experiments(seeds: int, promises: Promises) -> None:
    runs: dict[str, list[Outcome]] = {}
    for number, (name, scenario) in enumerate(SCENARIOS.items()):
        runs[name] = [Trial(scenario, number * seeds + seed).outcome() for seed in track(range(seeds), name)]
    print(
        tabulate([_summary(name, outcomes) for name, outcomes in runs.items()], "keys", "github"), end="\n\n"
    )

    for name in NO_EFFECT:
        promises.add(f"{name}: ship on any day", [run.ever_ship for run in runs[name]], at_most=0.05)
    nothing = [run for name in NO_EFFECT for run in runs[name]]
    promises.add("A/A: a segment flagged", [bool(run.worse_segments) for run in nothing], at_most=0.05)
    promises.add("A/A: sample ratio flagged", [run.broken_ratio for run in nothing], at_most=0.01)
    for metric in Scenario().truth:
        by_scenario = [
            [run.covered[metric] for run in some] for some in runs.values() if metric in some[0].covered
        ]
        promises.add(f"{metric}: covered on every day, worst scenario", min(by_scenario, key=sum), 0.95)

    gain, small_gain, trade_off, segment, lost = list(runs.values())[len(NO_EFFECT) :]
    promises.add("A gain is shipped", [run.verdict == "ship" for run in gain], 0.95)
    promises.add("More starts, less watch time: stop", [run.verdict == "stop" for run in trade_off], 0.95)
    promises.add(
        "The harmed segment is flagged", [HARMED_SEGMENT in run.worse_segments for run in segment], 0.95
    )
    promises.add(
        "Lost users are flagged, and never shipped",
        [run.broken_ratio and not run.ever_ship for run in lost],
        0.95,
    )
    days = np.median([Trial(SCENARIOS["starts +5%"], seed).days_needed() for seed in range(min(seeds, 21))])
    in_time = [(run.found_on or np.inf) <= days for run in small_gain]
    promises.add(f"The smallest gain is found in the predicted {days:.0f} days", in_time, 0.8)


def _summary(name: str, outcomes: list[Outcome]) -> dict[str, object]:
    verdicts = Counter(run.verdict for run in outcomes)
    days = [run.decided_on or np.inf for run in outcomes]
    shares = {word: f"{verdicts[word] / len(outcomes):.1%}" for word in ("ship", "keep running", "stop")}
    return {"scenario": name, **shares, "median day": f"{np.median(days):g}".replace("inf", "-")}


def check_exposure(seeds: int, promises: Promises) -> None:
    trials, rows = [exposure_trial(seed) for seed in track(range(seeds), "exposure")], []
    for order in trials[0].orders:
        scores = [trial.orders[order] for trial in trials]
        truth, naive, corrected = np.array(
            [(one.truth, one.naive.value, one.corrected.value) for one in scores]
        ).T
        errors = abs(naive - truth), abs(corrected - truth)
        rows.append([order, *(values.mean() for values in (truth, naive, corrected, *errors))])
        promises.add(f"{order} order: corrected is closer than naive", list(errors[1] < errors[0]), 0.95)
        covered = [one.corrected.low <= one.truth <= one.corrected.high for one in scores]
        promises.add(f"{order} order: the corrected interval covers", covered, 0.95)
    columns = [METRIC, "truth", "naive", "corrected", "naive error", "corrected error"]
    print(tabulate(rows, columns, "github", floatfmt=".3f"), end="\n\n")
    shuffled, ordered = np.mean(
        [(curve_error(one.from_shuffled), curve_error(one.from_ordered)) for one in trials], 0
    )
    print(f"Mean error of the curve: {shuffled:.3f} from shuffled lists, {ordered:.3f} from ordered ones.\n")


@click.command(help=__doc__)
@click.option("--seeds", default=200, type=click.IntRange(1), help="Simulations of each scenario.")
def main(seeds: int) -> None:
    print(
        f"Simulated data, {seeds} seeds a scenario: {Scenario.users:,} users read on {Scenario.days} days.\n"
    )
    promises = Promises()
    check_experiments(seeds, promises)
    check_exposure(seeds, promises)
    print(tabulate(promises.rows, ["claim", "measured", "promise", "kept"], "github"))
    sys.exit(not all(kept for *_, kept in promises.rows))


if __name__ == "__main__":
    main()
