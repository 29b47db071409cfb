"""The commands that set up double reading, compare graders and settle their differences."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from drusenstudio.cli.console import Commands, add_command, finish, progress_bar
from drusenstudio.errors import InputError
from drusenstudio.names import folded

if TYPE_CHECKING:
    from drusenstudio.grading.questions import Value
    from drusenstudio.study import Photo, Study

_SWITCHES = ("graders", "model", "identity")


def on_a_study(commands: Commands, name: str, run: Callable[[Namespace], int]) -> ArgumentParser:
    """Add a command whose first argument is a study's folder."""
    parser = add_command(commands, name, run)
    parser.add_argument("study", type=Path, metavar="STUDY")
    return parser


def add_commands(commands: Commands) -> None:
    parser = on_a_study(commands, "readers", readers)
    add = parser.add_argument
    sharing = parser.add_mutually_exclusive_group().add_argument
    sharing("--first", nargs="+", metavar="GRADER", help="share the photographs among these")
    sharing("--no-worklists", action="store_true", help="offer everyone every photograph")
    add("--second", nargs="+", metavar="GRADER", help="who reads again; by default, the same")
    add("--twice", type=float, metavar="PERCENT", help="the share to be read twice")
    add("--seed", type=int, help="of the random draws")
    add("--primary", metavar="GRADER", help='whose reading decides; "" for the default')
    add(
        "--tolerance",
        type=float,
        nargs=2,
        metavar=("PERCENT", "MM2"),
        help="areas disagree if they differ by more than both",
    )
    add("--least-dice", type=float, metavar="DICE", help="places disagree if they overlap less")

    parser = on_a_study(commands, "mask", mask)
    parser.add_argument("grader", metavar="GRADER")
    parser.add_argument("--hide", nargs="+", choices=(*_SWITCHES, "nothing"), required=True)

    on_a_study(commands, "worklist", worklist).add_argument("grader", metavar="GRADER")
    on_a_study(commands, "disagreements", disagreements)

    parser = on_a_study(commands, "settle", settle)
    add = parser.add_argument
    add("photo", metavar="PHOTO", help="its file's name, or its neutral title")
    add("graders", nargs=2, metavar="GRADER")
    add("--as", dest="settler", required=True, metavar="NAME", help="the third grader")
    add("--keep", required=True, choices=("first", "second", "both", "either"), help="which masks")
    add("--answer", nargs="+", action="extend", default=[], metavar="QUESTION=ANSWER")

    parser = on_a_study(commands, "agreement", agreement)
    parser.add_argument("graders", nargs=2, metavar="GRADER")
    parser.add_argument("--lesion", default="drusen", metavar="NAME", help="drusen by default")


def readers(arguments: Namespace) -> int:
    """Set up worklists and the primary grader, and show how far the reading has come."""
    from drusenstudio import Study

    first, second, twice, seed = arguments.first, arguments.second, arguments.twice, arguments.seed
    if not first and (second, twice, seed) != (None, None, None):
        raise InputError("--second, --twice and --seed need --first")
    if second and twice is None:
        raise InputError("--second needs --twice, the share that they are to read")
    limits = dict(zip(("percent", "area_mm2"), arguments.tolerance or (), strict=False))
    if arguments.least_dice is not None:
        limits["dice"] = arguments.least_dice
    changing = first or arguments.no_worklists or limits or arguments.primary is not None
    with Study.open(arguments.study, read_only=not changing) as study, study.graders.unmasked():
        tolerance = replace(study.readings.tolerance, **limits)
        if first:
            study.worklists.set_up(first, second, twice or 0, seed)
        if arguments.no_worklists:
            study.worklists.clear()
        if arguments.primary is not None:
            study.readings.primary = arguments.primary.strip() or None
        if limits:
            study.readings.tolerance = tolerance
        return finish(_progress_in_words(study))


def _progress_in_words(study: "Study") -> str:
    from drusenstudio.render.agreement import in_columns
    from drusenstudio.study import State

    with progress_bar("Measuring") as progress:
        readings = study.readings.all(progress)
    states, plan = Counter(one.state for one in readings), study.worklists.plan
    cells = [["Grader", "Approved", "Left on worklist", "Hidden"]]
    for name in study.graders:
        approved = sum(name in one.approved for one in readings)
        left = sum(name in one.assigned and name not in one.approved for one in readings)
        hidden = ", ".join(study.graders.masking_of(name).hidden) or "nothing"
        listed = plan is not None and name in plan.readers
        cells.append([name, str(approved), str(left) if listed else "-", hidden])
    return "\n".join(
        [
            f"Worklists: {f'{plan}; seed {plan.seed}' if plan else 'none'}",
            f"Primary grader: {study.readings.primary_in_words()}",
            f"Tolerance: {study.readings.tolerance}",
            f"Photographs: {', '.join(f'{state} {states[state]}' for state in State)}",
            "",
            *in_columns(cells),
        ]
    )


def mask(arguments: Namespace) -> int:
    """Choose what is hidden from a grader: other graders, the model, or the subjects' identity."""
    from drusenstudio import Study
    from drusenstudio.study import Masking

    if "nothing" in arguments.hide and len(set(arguments.hide)) > 1:
        raise InputError("--hide nothing cannot be given with something to hide")
    masking = Masking(*(switch in arguments.hide for switch in _SWITCHES))
    with Study.open(arguments.study) as study:
        study.mask(name := study.graders.named(arguments.grader), masking)
    return finish(f"Hidden from {name}: {', '.join(masking.hidden) or 'nothing'}")


def worklist(arguments: Namespace) -> int:
    """List a grader's photographs in the order in which they are to be read."""
    from drusenstudio import Study
    from drusenstudio.render.agreement import in_columns

    with Study.oversee(arguments.study) as study:
        if (photos := study.worklists.of(arguments.grader)) is None:
            raise InputError(f"{arguments.study}: {arguments.grader} has no worklist")
        with study.graders.seeing_as(study.graders.named(arguments.grader)):
            rows = {row.photo: row for row in study.library.listing()}
    cells = [[photo.name, rows[photo].neutral_title, rows[photo].status] for photo in photos]
    return finish("\n".join(in_columns([["Photograph", "Neutral title", "Status"], *cells])))


def disagreements(arguments: Namespace) -> int:
    """List the photographs whose readers differ, and that wait to be settled."""
    from drusenstudio import Study
    from drusenstudio.render.agreement import in_columns

    with Study.oversee(arguments.study) as study, progress_bar("Measuring") as progress:
        queue = study.readings.disagreements(progress)
    cells = [
        [one.photo.name, " and ".join(found.graders), ", ".join(found.about)]
        for one in queue
        if (found := one.disagreement)
    ]
    return finish("\n".join([*in_columns(cells), f"Disagreements: {len(cells)}"]))


def settle(arguments: Namespace) -> int:
    """Settle two graders' differences on one photograph, as a third grader."""
    from drusenstudio import Study

    with (
        Study.open(arguments.study) as study,
        study.graders.working_as(arguments.settler),
        study.graders.unmasked(),
    ):
        photo = _find_photo(study, arguments.photo)
        answers = dict(_read_answer(study, text) for text in arguments.answer)
        study.settle(photo, tuple(arguments.graders), arguments.keep, answers)
        return finish(f"{photo.name} is settled by {study.grader}.")


def _find_photo(study: "Study", name: str) -> "Photo":
    rows = [
        row
        for row in study.library.listing()
        if folded(name) in map(folded, (row.title, row.neutral_title, row.photo.source))
    ]
    if not rows:
        raise InputError(f"{study.folder}: there is no photograph named {name}")
    if len(rows) > 1:
        choices = "; ".join(f"{row.neutral_title} ({row.photo.source})" for row in rows)
        raise InputError(f"{name}: several photographs have this name. Give one of {choices}")
    return rows[0].photo


def _read_answer(study: "Study", text: str) -> tuple[str, "Value"]:
    """A question's name and its answer, from words such as "pigment=yes"."""
    from drusenstudio.grading.questions import Kind

    name, equals, words = text.partition("=")
    if not equals:
        raise InputError(f"--answer {text}: write it as QUESTION=ANSWER, such as pigment=yes")
    question = study.grading.form.question(name.strip())
    if question.kind == Kind.TEXT:
        return question.name, words
    if question.kind == Kind.NUMBER:
        try:
            return question.name, float(words)
        except ValueError:
            raise InputError(f"--answer {text}: {question.label} must be a number") from None
    choices = {folded(question.in_words(one)): one for one in (*question.answers, None)}
    if folded(words) not in choices:
        raise InputError(f"--answer {text}: {question.label} is one of {'; '.join(choices)}")
    return question.name, choices[folded(words)]


def agreement(arguments: Namespace) -> int:
    """Compare two graders on the photographs that both approved."""
    from drusenstudio import Study
    from drusenstudio.analysis.agreement import compare_graders
    from drusenstudio.render.agreement import agreement_report

    with Study.oversee(arguments.study) as study, progress_bar("Comparing") as progress:
        found = compare_graders(study, tuple(arguments.graders), progress, arguments.lesion)
    return finish(agreement_report(found))
