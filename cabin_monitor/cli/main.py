"""The commands."""

import logging
import signal
import sys

import typer

from cabin_monitor.cli import (
    anonymize,
    escrow,
    evaluate,
    in_vehicle,
    inspect,
    live,
    models,
    replay,
    simulate,
    training,
)
from cabin_monitor.core.errors import InputError, exit_on_bad_input
from cabin_monitor.core.pixels import keep_opencv_to_one_thread

app = typer.Typer(
    help="Watches every seat of a vehicle through cameras, wearables and CAN.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    live.demo,
    live.run,
    replay.replay,
    anonymize.anonymize,
    inspect.inspect,
    evaluate.evaluate,
    training.label,
    in_vehicle.doctor,
    in_vehicle.calibrate,
    in_vehicle.scan,
    escrow.keygen,
    escrow.reidentify,
    models.models,
    simulate.simulate,
):
    app.command()(command)
app.add_typer(training.train, name="train")
app.add_typer(escrow.escrow, name="escrow")


def main() -> None:
    keep_opencv_to_one_thread()
    for library in ("can", "cantools"):
        logging.getLogger(library).setLevel(logging.ERROR)
    # Terminating cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with exit_on_bad_input():
        try:
            sys.exit(
                app(sys.argv[1:] or ["--help"], prog_name="cabin-monitor", standalone_mode=False)
            )
        except typer.TyperException as error:
            raise InputError(error.format_message()) from error
