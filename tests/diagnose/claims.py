"""What the reports on the plain CUDA programs of this folder must say. Each check yields its failures."""

from collections.abc import Iterator
from typing import Any

from marks import without_folder

FAULTS = {
    "pageable": "pageable copies",
    "default_stream": "default stream",
    "wait_in_loop": "host blocked",
    "allocation_in_loop": "host blocked",
    "small_copies": "chunks too small",
    "one_stream": "one stream",
    "issue_order": "issue order",
    "shared_queue": "issue order",
    "host_computes": "host computes",
    "small_kernels": "default stream",
}
MOST_PREDICTION_ERROR = 0.15
MOST_REPLAY_ERROR = 0.10


def predicted_ms(report: Any) -> float:
    """The time after the cure of its first finding."""
    diagnosis = report["diagnosis"]
    gains = [finding["predicted_gain_ms"] for finding in diagnosis["findings"]]
    return float(diagnosis["total_ms"] - sum(gains[:1]))


def check_fault(cause: str, lines: set[str], slow: Any, cured: Any, cured_ms: float) -> Iterator[str]:
    """`slow` and `cured` are the reports on a program with a fault on one of `lines`, and without it."""
    if not slow["diagnosis"]["findings"]:
        yield "it has no finding"
        return
    first = slow["diagnosis"]["findings"][0]
    if first["cause"] != cause or without_folder(first["where"]) not in lines:
        yield f"its first finding is {first['cause']} at {first['where']}"
    if abs(predicted_ms(slow) / cured_ms - 1) > MOST_PREDICTION_ERROR:
        yield "the prediction is too far off"
    if abs(slow["replayed_ms"] / slow["diagnosis"]["total_ms"] - 1) > MOST_REPLAY_ERROR:
        yield "the replay is too far off"
    if any(finding["cause"] == cause for finding in cured["diagnosis"]["findings"]):
        yield "its cure has the same finding"
    if slow["races"] or cured["races"]:
        yield "it has a false alarm"


def check_races(planted: set[str], report: Any) -> Iterator[str]:
    """`planted` has the two lines of the program's race, or none."""
    sides = ("first", "second")
    named = [{without_folder(race[side]["where"]) for side in sides} for race in report["races"]]
    if planted and planted not in named:
        yield f"its race is not among {named}"
    if not planted and named:
        yield f"it has a false alarm at {named}"
    if not report["diagnosis"]["engines"]:
        yield "its report has no work"
