"""Dice on exudates against the number of corrections, and the time to answer a round of them."""

import time
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import learners, protocol
from benchmarks.protocol import Case
from benchmarks.report import parser, print_table
from drusenstudio.learning.scores import Overlap

CHECKPOINTS = (0, 1, 3, 6, 9, 12)  # photographs taught; the first nine are one camera's
TIME_STEPS = (3, 6, 9, 12)


@dataclass
class Run:
    strokes: dict[int, int] = field(default_factory=dict)
    snapshots: dict[int, Any] = field(default_factory=dict)
    overlaps: dict[Case, dict[int, Overlap]] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    feature_seconds: list[float] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)
    disobeyed_px: int = 0

    def pooled(self, cases: list[Case], taught: int) -> Overlap:
        return sum((self.overlaps[case][taught] for case in cases), Overlap())

    def dice(self, cases: list[Case], taught: int) -> float:
        return self.pooled(cases, taught).dice or 0.0


def grade(learner: learners.Ours | learners.Peer, teach: list[Case], scored: list[Case]) -> Run:
    run, rng, count = Run({0: 0}, {0: learner.snapshot()}), np.random.default_rng(0), 0
    for taught, case in enumerate(teach, 1):
        before, unpainted = learner.open(case), np.ones_like(case.truth)
        for _ in range(protocol.ROUNDS):
            strokes = list(protocol.corrections(case, before, rng))
            started = time.perf_counter()
            after = learner.correct(case, strokes)
            run.seconds.append(time.perf_counter() - started)
            for region, _ in strokes:
                unpainted &= ~region
            run.disobeyed_px += int(np.count_nonzero((after != case.truth) & ~unpainted))
            old, new = (
                Overlap.of(one & unpainted, case.truth & unpainted) for one in (before, after)
            )
            run.gains.append((new.dice or 0) - (old.dice or 0))
            before, count = after, count + len(strokes)
        if taught in CHECKPOINTS:
            run.strokes[taught], run.snapshots[taught] = count, learner.snapshot()
    for case in scored:
        masks = learner.answers(case, list(run.snapshots.values()))
        run.overlaps[case] = {
            taught: Overlap.of(mask, case.truth)
            for taught, mask in zip(CHECKPOINTS, masks, strict=True)
        }
    run.feature_seconds = learner.feature_seconds
    return run


def print_comparison(runs: dict[str, Run], test: list[Case]) -> None:
    print_table(
        "Pooled Dice on the test photographs (corrections so far), by photographs taught",
        ["Learner", *CHECKPOINTS],
        (
            [name, *(f"{run.dice(test, n):.3f} ({run.strokes[n]})" for n in CHECKPOINTS)]
            for name, run in runs.items()
        ),
    )
    print_table(
        "Median seconds, and the mean effect of a round on the unpainted rest of its photograph",
        [
            "Learner",
            "Strokes to prediction",
            "Features",
            "Change in Dice",
            "Painted pixels disobeyed",
        ],
        (
            [
                name,
                np.median(run.seconds),
                np.median(run.feature_seconds),
                np.mean(run.gains),
                run.disobeyed_px,
            ]
            for name, run in runs.items()
        ),
    )


def print_time_steps(name: str, run: Run, teach: list[Case], test: list[Case]) -> None:
    """The drusen paper's Table 1, with the two cameras as its two textures."""
    rows = []
    for camera in dict.fromkeys(case.camera for case in test):
        cases = [case for case in test if case.camera == camera]
        background = sum(int(np.count_nonzero(case.inside & ~case.truth)) for case in cases)
        pooled = [run.pooled(cases, taught) for taught in TIME_STEPS]
        accuracy = [
            ((one.recall or 0) + 1 - (one.found - one.both) / background) / 2 for one in pooled
        ]
        rows += [
            [f"{camera}: balanced accuracy", *accuracy],
            [f"{camera}: Dice", *(one.dice for one in pooled)],
        ]
    losses = [
        run.dice(teach[:then], then) - run.dice(teach[:then], now)
        for then, now in pairwise(TIME_STEPS)
    ]
    rows.append(["Dice lost on the photographs taught earlier", "", *losses])
    print_table(f"{name}, over four time steps", ["", "T=1", "T=2", "T=3", "T=4"], rows)


def print_second_camera(run: Run, teach: list[Case]) -> None:
    before, after = run.snapshots[9], run.snapshots[12]
    joined = {after[case].cluster for case in teach[9:]}
    others = {
        before[case].cluster: case for case in teach[:9] if before[case].cluster not in joined
    }
    same = sum(
        before[case].ensemble.to_bytes() == after[case].ensemble.to_bytes()
        for case in others.values()
    )
    print(
        f"\nOther taught clusters byte-identical after the second camera: {same} of {len(others)}"
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--forest", action="store_true", help="add ilastik's slow random forest")
    arguments.add_argument("--no-peers", action="store_true")
    given = arguments.parse_args()
    cases = protocol.load_cases(given.data)
    teach, test = protocol.split(cases)
    runs = {}
    for name in (
        "DrusenStudio",
        "One global ensemble",
        "Clusters trained alone",
        "Newest photograph only",
    ):
        with learners.ablation(name), TemporaryDirectory() as scratch:
            ours = learners.Ours(Path(scratch), cases)
            with ours.study:
                runs[name] = grade(ours, teach, cases)
    if not given.no_peers:
        runs["CatBoost recipe"] = grade(learners.Peer(learners.catboost), teach, test)
    if given.forest:
        runs["Random forest recipe"] = grade(learners.Peer(learners.forest), teach, test)
    print_comparison(runs, test)
    for name in ("DrusenStudio", "Newest photograph only"):
        print_time_steps(name, runs[name], teach, test)
    print_second_camera(runs["DrusenStudio"], teach)


if __name__ == "__main__":
    main()
