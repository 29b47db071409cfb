"""Draws ROC curves as SVG, which needs no display and no Qt."""

from collections.abc import Mapping
from html import escape

import numpy as np

from drusenstudio.glaucoma.model import SPECIFICITY

_COLOURS = ("#777777", "#0072b2", "#009e73", "#cc79a7", "#d55e00", "#e69f00", "#56b4e9")
_LEFT, _BOTTOM, _SIDE = 70, 520, 500


def roc_svg(false_positive_rates: np.ndarray, sensitivities: Mapping[str, np.ndarray]) -> str:
    def line(
        xs: np.ndarray | list[float], ys: np.ndarray | list[float], colour: str, width: float = 1
    ) -> str:
        points = " ".join(
            f"{_LEFT + _SIDE * x:.1f},{_BOTTOM - _SIDE * y:.1f}"
            for x, y in zip(xs, ys, strict=True)
        )
        return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>'

    def text(x: float, y: float, words: str, anchor: str = "middle", turn: int = 0) -> str:
        place = f"translate({_LEFT + _SIDE * x:.0f},{_BOTTOM - _SIDE * y:.0f}) rotate({turn})"
        return f'<text transform="{place}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [line([0, 1], [0, 1], "#dddddd"), line([1 - SPECIFICITY] * 2, [0, 1], "#999999")]
    for tick in np.linspace(0, 1, 6):
        parts += [line([tick] * 2, [0, 1], "#dddddd"), line([0, 1], [tick] * 2, "#dddddd")]
        parts += [text(tick, -0.04, f"{tick:.1f}"), text(-0.02, tick - 0.01, f"{tick:.1f}", "end")]
    parts += [text(0.5, -0.09, "1 − specificity"), text(-0.1, 0.5, "Sensitivity", turn=-90)]
    parts.append(text(1.01 - SPECIFICITY, 0.02, f"{SPECIFICITY:.0%} specificity", "start"))
    for place, ((name, curve), colour) in enumerate(
        zip(sensitivities.items(), _COLOURS, strict=False)
    ):
        y = 0.36 - 0.045 * place
        parts += [line(np.r_[0, false_positive_rates], np.r_[0, curve], colour, 2)]
        parts += [line([0.5, 0.56], [y, y], colour, 3), text(0.58, y - 0.01, name, "start")]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 590 580" font-family="sans-serif" '
        f'font-size="13"><rect width="590" height="580" fill="white"/>{"".join(parts)}</svg>\n'
    )
