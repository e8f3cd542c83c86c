"""From a reading to "ship", "keep running" or "stop"."""

import math
from typing import Literal, NamedTuple

from recsys_dagster.experiments.analysis import Finding, Reading
from recsys_dagster.experiments.metrics import METRICS
from recsys_dagster.project.experiment import Experiment

# Weekdays and weekends have different viewers, so nothing ships before it has met both.
FEWEST_DAYS = 7
SEGMENTS_NAMED = 2


class Verdict(NamedTuple):
    word: Literal["ship", "keep running", "stop"]
    reason: str


def decide(experiment: Experiment, reading: Reading) -> Verdict:
    """Ship the best arm that has earned it; stop if the data is unsound or no arm has a chance left."""
    if broken := next((check for check in reading.sample_ratios if check.broken), None):
        counts = ", ".join(
            f"{arm.name} has {users:,} of an expected {expected:,.0f}"
            for arm, users, expected in zip(experiment.arms, broken.users, broken.expected, strict=True)
        )
        return Verdict(
            "stop",
            f"The sample ratio is broken: of the users {broken.counted}, {counts}. "
            "No figure can be trusted until the cause is found.",
        )
    primaries = [finding for finding in reading.overall if finding.role == "primary"]
    best_first = sorted(primaries, key=_gain, reverse=True)
    verdicts = [_decide_arm(experiment, reading, primary) for primary in best_first]
    verdicts.sort(key=lambda verdict: ["ship", "keep running", "stop"].index(verdict.word))
    reasons = [verdicts[0].reason, *(f"Also: {other.reason}" for other in verdicts[1:])]
    if worse := sorted(reading.worse_segments, key=_gain):
        worst = "; ".join(f"{one.arm} for {one.segment}, {_described(one)}" for one in worse[:SEGMENTS_NAMED])
        more = f"; and {len(worse) - SEGMENTS_NAMED} more" if len(worse) > SEGMENTS_NAMED else ""
        reasons.append(f"Segments that got worse: {worst}{more}.")
    return Verdict(verdicts[0].word, " ".join(reasons))


def _decide_arm(experiment: Experiment, reading: Reading, primary: Finding) -> Verdict:
    arm, result = primary.arm, _described(primary)
    guardrails = [one for one in reading.overall if one.arm == arm and one.role == "guardrail"]
    broken, unclear = (
        "; ".join(_described(one) for one in guardrails if one.status == status)
        for status in ("broken", "unclear")
    )
    if broken:
        return Verdict("stop", f"Arm {arm} breaks a guardrail: {broken}. Its primary metric: {result}.")
    if primary.status == "worse":
        return Verdict("stop", f"Arm {arm} is worse than the control: {result}.")
    if primary.status == "too small":
        return Verdict(
            "stop", f"Arm {arm} gains less than {experiment.smallest_gain:.1%}, if anything: {result}."
        )
    if primary.status != "better":
        return Verdict("keep running", f"Arm {arm} shows no clear gain yet: {result}.")
    if unclear:
        return Verdict(
            "keep running", f"Arm {arm} is better, {result}, but a guardrail is in doubt: {unclear}."
        )
    if reading.day < FEWEST_DAYS:
        return Verdict("keep running", f"Arm {arm} is better, {result}, but it has not run for a whole week.")
    held = ", and every guardrail holds" if guardrails else ""
    return Verdict("ship", f"Arm {arm} is better, {result}{held}.")


def _gain(finding: Finding) -> float:
    gain, _, _ = METRICS[finding.metric].gain(finding.lift)
    return -math.inf if math.isnan(gain) else gain


def _described(finding: Finding) -> str:
    found = finding.lift
    if not math.isfinite(found.high - found.low + found.change):
        return f"{finding.metric} (too few users to measure it)"
    return f"{finding.metric} {found.change:+.1%} ({found.low:+.1%} to {found.high:+.1%})"
