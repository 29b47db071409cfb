"""Puts two graders' agreement into words, for the window and the command line."""

from typing import NamedTuple

from drusenstudio.analysis.agreement import AREA, Agreement, CrossTable, Measurements
from drusenstudio.analysis.pairs import Assistance
from drusenstudio.labels import DRUSEN

GROUPS = {
    Assistance.UNASSISTED: "Neither saw the model",
    Assistance.ONE: "One saw the model",
    Assistance.ASSISTED: "Both saw the model",
    Assistance.UNKNOWN: "Imported masks",
    Assistance.SETTLEMENT: "Against a settlement",
}


class FigureRow(NamedTuple):
    """One line of figures. `behind` is the table or the numbers that it sums up, if any."""

    name: str
    value: str
    behind: CrossTable | Measurements | None = None


def figure_rows(agreement: Agreement) -> list[FigureRow]:
    """Every figure, with the number of photographs behind it."""
    rows = [
        FigureRow(one.statistic, f"{_number(one.value)} (n={one.photographs})")
        for one in agreement.outlines()
    ]
    for measure in agreement.measures():
        main, *others = measure.statistics()
        value = f"{_number(main.value)} (n={main.photographs})"
        if isinstance(measure, CrossTable):
            same = "" if others[0].value is None else f", {others[0].value:.0%} the same"
            name = f"{measure.measure} {main.statistic}"
            rows.append(FigureRow(name, value + same, measure))
        else:
            rows += [
                FigureRow(f"{measure.measure} {main.statistic}", value, measure),
                _difference_row(measure),
            ]
    return rows


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _difference_row(measure: Measurements) -> FigureRow:
    name = f"{measure.measure} difference{', mm²' if measure.measure == AREA else ''}"
    if (limits := measure.limits) is None:
        return FigureRow(name, "undefined", measure)
    return FigureRow(name, f"{limits.bias:.2f} ({limits.low:.2f} to {limits.high:.2f})", measure)


def remarks(agreement: Agreement) -> list[str]:
    """What a reader must know before they trust the figures."""
    groups, total, said = agreement.by_assistance(), len(agreement.shared), []
    if assisted := groups.get(Assistance.ASSISTED):
        said.append(
            f"Both graders saw the model on {len(assisted.shared)} of {total} photographs, "
            "so part of their agreement is the model agreeing with itself."
        )
        if unchanged := sum(pair.identical for pair in assisted.pairs):
            said.append(f"On {unchanged} of those, their outlines are identical.")
    if settlements := groups.get(Assistance.SETTLEMENT):
        said.append(
            f"On {len(settlements.shared)} of {total} photographs, one grading is a settlement "
            "and no independent reading."
        )
    ranges = sum(pair.stages is None for pair in agreement.pairs)
    if ranges and agreement.lesion == DRUSEN:
        said.append(f"The stage is left out on {ranges} of {total}, where it is not known exactly.")
    return said


def cross_table_cells(table: CrossTable, graders: tuple[str, str]) -> list[list[str]]:
    """A cross-table as text, headings first. Answers that nobody gave are left out."""
    counts = table.counts
    used = [place for place in range(len(counts)) if counts[place].any() or counts[:, place].any()]
    headings = [f"{graders[0]} ↓  {graders[1]} →", *(table.categories[place] for place in used)]
    body = [[table.categories[row], *(str(counts[row, col]) for col in used)] for row in used]
    return [headings, *body]


def agreement_report(agreement: Agreement) -> str:
    """The figures as plain text: overall, for each kind of reading, and the cross-tables."""
    first, second = agreement.graders
    lines = [*_figure_lines(agreement), "", f"Differences are {first} less {second}."]
    lines += remarks(agreement)
    groups = agreement.by_assistance()
    for kind, part in groups.items():
        if len(groups) == 1:
            lines.append(f"All these readings are of one kind: {GROUPS[kind].lower()}.")
        else:
            lines += ["", GROUPS[kind], *(f"  {line}" for line in _figure_lines(part))]
    for table in agreement.measures():
        if isinstance(table, CrossTable) and len(table.pairs):
            cells = cross_table_cells(table, agreement.graders)
            cells[0][0] = f"{first} \\ {second}"  # some terminals have no arrows
            lines += ["", table.measure, *in_columns(cells)]
    return "\n".join(lines)


def _figure_lines(agreement: Agreement) -> list[str]:
    return [f"{row.name}: {row.value}" for row in figure_rows(agreement)]


def in_columns(cells: list[list[str]]) -> list[str]:
    """Lines of text in which the cells line up."""
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
