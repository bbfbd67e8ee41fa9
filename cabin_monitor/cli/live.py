"""cabin-monitor run and cabin-monitor demo"""

import itertools
import time
from pathlib import Path
from typing import Annotated

from typer import Option

from cabin_monitor.cli.display import show_results
from cabin_monitor.cli.models import fetch_models
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.resources import shipped

Rate = Annotated[float, Option(min=0.01, max=100, help="Playback speed.")]


def run(
    rig: Annotated[str, Option(help="Rig file, or the name of a shipped rig.")],
    out: Annotated[Path | None, Option(help="Record the masked drive and its report here.")] = None,
    play: Annotated[Path | None, Option(metavar="BAG", help="Feed the graph from a bag.")] = None,
    rate: Rate = 1,
    loop: Annotated[bool, Option("--loop", help="Play the bag again and again.")] = False,
) -> None:
    """Run the live ROS 2 graph until Ctrl-C, with a table of the seats."""
    from cabin_monitor.cli.seat_view import SeatView
    from cabin_monitor.core.samples import Alert, CabinState, Sample
    from cabin_monitor.graph.rig import load_rig
    from cabin_monitor.graph.table import graph_table, recorded_topics, sensor_topics
    from cabin_monitor.replay.bag_reader import Bag
    from cabin_monitor.replay.drive import require_topics
    from cabin_monitor.replay.provenance import model_hashes
    from cabin_monitor.replay.results import Results

    settings = load_rig(rig)
    if not settings.input_topics():
        raise InputError(f"{rig} names no camera, wearable or vehicle")
    if loop and (out or not play):
        raise InputError("--loop needs --play, and cannot be recorded with --out")
    start, length = time.time_ns(), None
    if play:
        bag = Bag(play)
        require_topics(bag, sensor_topics(settings), exact=True)
        start = bag.start(settings.input_topics())
        length = bag.last_recorded - start

    from cabin_monitor.ros.supervisor import Playback, run_graph

    if settings.cameras:
        fetch_models()
    for spec in graph_table(settings):
        if spec.process != "perception":
            spec.build()  # A wrong DBC is an error here, not a child that dies again and again.
    results = out and Results(out, settings, start, model_hashes(settings), [])
    topics = [t for t in recorded_topics(settings) if results or t.kind in {Alert, CabinState}]
    try:
        with SeatView(start, length) as view:

            def listen(topic: str, sample: Sample) -> None:
                view.show(sample)
                if results:
                    results.add(topic, sample)

            run_graph(settings, Playback(play, rate, loop) if play else None, topics, listen)
    finally:
        if results and out:
            show_results(results.finish(play.name if play else "Live drive", []), out)


def demo(
    out: Annotated[
        Path | None, Option(help="Folder for the results; out/demo-N by default.")
    ] = None,
    rate: Rate = 1,
) -> None:
    """Run the live graph on a simulated drive, then write its report."""
    folders = (Path("out", f"demo-{number}") for number in itertools.count(1))
    out = out or next(folder for folder in folders if not folder.exists())
    run("simulator", out, shipped("rosbags/simulated.mcap"), rate)
