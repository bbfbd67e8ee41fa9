"""cabin-monitor run and cabin-monitor demo"""

import itertools
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cabin_monitor.cli.display import console, show_results
from cabin_monitor.cli.models import fetch_models
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped

if TYPE_CHECKING:
    from cabin_monitor.graph.rig import Rig

Foxglove = Annotated[bool, Option("--foxglove", help="Also serve a live view to Foxglove.")]
Rate = Annotated[float, Option(min=0.01, max=100, help="Playback speed.")]


def run(
    rig: Annotated[str, Option(help="Rig file, or the name of a shipped rig.")],
    out: Annotated[Path | None, Option(help="Record the masked drive and its report here.")] = None,
    play: Annotated[Path | None, Option(metavar="BAG", help="Feed the graph from a bag.")] = None,
    rate: Rate = 1,
    loop: Annotated[bool, Option("--loop", help="Play the bag again and again.")] = False,
    foxglove: Foxglove = False,
) -> None:
    """Run the live ROS 2 graph until Ctrl-C, with a table of the seats."""
    from cabin_monitor.cli.seat_view import SeatView
    from cabin_monitor.core.samples import Alert, CabinState, Sample
    from cabin_monitor.graph.table import recorded_topics
    from cabin_monitor.replay.bag_reader import Bag
    from cabin_monitor.replay.playback import played_topics
    from cabin_monitor.replay.provenance import rig_of
    from cabin_monitor.replay.results import Results

    settings = rig_of(rig)
    if not settings.input_topics():
        raise InputError(f"{rig} names no camera, wearable or vehicle")
    if loop and (out or not play):
        raise InputError("--loop needs --play, and cannot be recorded with --out")
    start, length = time.time_ns(), None
    if play:
        bag = Bag(play)
        start = bag.start([topic.name for topic in played_topics(bag, settings)])
        length = bag.last_recorded - start

    from cabin_monitor.ros.supervisor import Playback, run_graph

    hashes = _get_ready(settings)
    results = out and Results(out, settings, start, hashes, [])
    topics = [t for t in recorded_topics(settings) if results or t.kind in {Alert, CabinState}]
    try:
        with SeatView(start, length) as view:

            def listen(topic: str, sample: Sample) -> None:
                view.show(sample)
                if results:
                    results.add_live(topic, sample)

            run_graph(
                settings,
                Playback(play, rate, loop) if play else None,
                topics,
                listen,
                foxglove=foxglove,
            )
    finally:
        if results and out:
            show_results(results.finish(play.name if play else "Live drive", []), out)


def _get_ready(settings: "Rig") -> tuple[str, ...]:
    """Returns the models' hashes."""
    from cabin_monitor.graph.specs import PERCEPTION
    from cabin_monitor.graph.table import stages
    from cabin_monitor.replay.provenance import model_hashes

    if settings.cameras:
        fetch_models(identity=settings.escrow is not None)
        if settings.masks.surrogates:
            from cabin_monitor.graph.anonymizers import prepare

            prepare(settings.masks, None)
    for spec in stages(settings).values():
        if spec.process != PERCEPTION:
            spec.build()  # A wrong DBC is an error here, not a child that dies again and again.
    return model_hashes(settings)


def demo(
    out: Annotated[
        Path | None, Option(help="Folder for the results; out/demo-N by default.")
    ] = None,
    rate: Rate = 1,
    foxglove: Foxglove = False,
) -> None:
    """Run the live graph on a simulated drive, then write its report."""
    folders = (Path("out", f"demo-{number}") for number in itertools.count(1))
    out = out or next(folder for folder in folders if not folder.exists())
    if not foxglove and console.is_terminal:
        console.print("To watch in Foxglove as well: make demo FOXGLOVE=1", style="dim")
    run("simulator", out, shipped("rosbags/simulated.mcap"), rate, foxglove=foxglove)
