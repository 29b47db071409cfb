"""A simulated grader teaches a lesion from nothing, and experts' masks score other photographs."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from benchmarks import caching, protocol
from benchmarks.learners import ABLATIONS, CatBoostRecipe, Ours
from benchmarks.protocol import Case
from benchmarks.report import parser, print_table
from drusenstudio.learning.scores import Overlap

Learner = Ours | CatBoostRecipe
COLUMNS = ("Run", "Unseen", "Held out", "Rest before", "Rest after", "Seconds")


@dataclass
class Run:
    """Pooled overlaps. `before` and `after` are on what was never painted of the taught photographs.

    `held_out` is on the even-numbered test photographs, which no network and no tuning has scored.
    """

    unseen: Overlap = Overlap()
    held_out: Overlap = Overlap()
    before: Overlap = Overlap()
    after: Overlap = Overlap()
    seconds: float | None = None

    def row(self, name: str) -> list[object]:
        dice = (one.dice for one in (self.unseen, self.held_out, self.before, self.after))
        return [name, *("" if x is None else x for x in (*dice, self.seconds))]


def teach(learner: Learner, cases: list[Case], finish: Callable[[], object] = lambda: None) -> Run:
    """Correct each photograph for four rounds, then `finish` it."""
    run, seconds = Run(), []
    for case in cases:
        first = found = learner.open(case)
        free = case.inside.copy()
        for _ in range(protocol.ROUNDS):
            for region, present in protocol.corrections(case, found, free):
                learner.paint(region, present)
                free &= ~region
            started = time.perf_counter()
            found = learner.retrain()
            seconds.append(time.perf_counter() - started)
        run.before += Overlap.of(first & free, case.truth & free)
        run.after += Overlap.of(found & free, case.truth & free)
        finish()
    run.seconds = float(np.median(seconds))
    return run


def examine(run: Run, learner: Learner, cases: list[Case]) -> Run:
    for case in cases:
        overlap = Overlap.of(learner.open(case) & case.inside, case.truth)
        run.unseen += overlap
        if int(case.name[-1]) % 2 == 0:
            run.held_out += overlap
    return run


def from_strokes(taught: list[Case], tested: list[Case], approve: bool = False) -> Run:
    """With `approve`, each photograph is approved as it stands after its four rounds."""
    with caching.trial_study() as study:
        ours = Ours(study)
        run = teach(
            ours, taught, lambda: approve and study.approve(ours.photo, lesions=[ours.lesion])
        )
        study.retrain()
        return examine(run, ours, tested)


def from_masks(taught: list[Case], tested: list[Case]) -> Run:
    with caching.trial_study() as study:
        ours = Ours(study)
        for case in taught:
            ours.open(case)
            study.grading.import_mask(ours.photo, case.truth, lesion=ours.lesion)
        study.retrain()
        return examine(Run(), ours, tested)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--tasks", nargs="+", default=[*protocol.LESIONS, "two cameras", "optic cup"]
    )
    arguments.add_argument("--orders", type=int, default=4, help="how many orders to teach in")
    arguments.add_argument("--ablations", action="store_true")
    arguments.add_argument(
        "--peer", action="store_true", help="add ilastik's filters with CatBoost"
    )
    given = arguments.parse_args()
    for task in given.tasks:
        taught, tested = protocol.split(protocol.load_task(given.data, task))
        runs = {}
        for name, ablation in list(ABLATIONS.items())[: None if given.ablations else 1]:
            with ablation():
                runs[name] = from_strokes(taught, tested)
        runs["Approving as it goes"] = from_strokes(taught, tested, approve=True)
        runs["From full masks"] = from_masks(taught, tested)
        if given.peer:
            peer = CatBoostRecipe()
            runs["CatBoost recipe"] = examine(teach(peer, taught), peer, tested)
        print_table(f"Pooled Dice: {task}", COLUMNS, (run.row(name) for name, run in runs.items()))
        dice = [runs["DrusenStudio"].unseen.dice] + [
            from_strokes(
                np.random.default_rng(seed).permutation(taught).tolist(), tested
            ).unseen.dice
            for seed in range(1, given.orders)
        ]
        if len(dice) > 1:
            reach = stats.t.ppf(0.975, len(dice) - 1) * stats.sem(dice)
            print(f"\nOver {len(dice)} orders: {np.mean(dice):.3f} ± {reach:.3f} (95%)", flush=True)


if __name__ == "__main__":
    main()
