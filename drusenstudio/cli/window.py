"""The commands that open the window."""

from argparse import Namespace
from pathlib import Path

from drusenstudio.cli.console import Commands, add_command, finish
from drusenstudio.cli.display import has_display, require_qt, start_offscreen
from drusenstudio.errors import DrusenStudioError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "open", open_window)
    parser.add_argument("study", type=Path, metavar="STUDY")

    parser = add_command(commands, "demo", demo)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="run offscreen, and write the results here"
    )


def open_window(arguments: Namespace) -> int:
    """Open a study in the window."""
    if not has_display():
        raise DrusenStudioError(
            "there is no display for the window. Try: drusenstudio demo --out DIR"
        )
    require_qt()
    from drusenstudio.gui.app import run

    return run(lambda window: window.open_study(arguments.study) if arguments.study else None)


def demo(arguments: Namespace) -> int:
    """Open a ready study of simulated photographs."""
    offscreen = arguments.out is not None or not has_display()
    if offscreen:
        start_offscreen()
    else:
        require_qt()
    from drusenstudio.exchange.batch.segmenting import segment_photos
    from drusenstudio.exchange.demo import PHOTOS, demo_study
    from drusenstudio.gui.app import run, save_picture
    from drusenstudio.gui.window import MainWindow

    if not offscreen:
        return run(MainWindow.open_demo)
    out = (arguments.out or Path("drusenstudio-demo")).absolute()
    with demo_study(out / "study") as study:
        study.retrain(print)
        _, failures = segment_photos([PHOTOS], out, study)
    save_picture(out / "study", out / "window.png")
    return finish(
        "The photographs are simulated.\n"
        f"Overlays: {out / 'overlays'}\nMasks:    {out / 'masks'}\n"
        f"Window:   {out / 'window.png'}\nStudy:    {out / 'study'}",
        failures,
    )
