"""cabin-monitor simulate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cabin_monitor.cli.display import console, progress_bar
from cabin_monitor.core.errors import InputError


def simulate(
    folder: Annotated[Path, Argument(help="Gets simulated.mcap, labels.csv and events.csv.")],
    seed: Annotated[int, Option(help="Chooses the people, their blinks and their pulses.")] = 0,
    script: Annotated[str, Option(help="demo, hands, or slow for stress and fatigue.")] = "demo",
) -> None:
    """Write a simulated drive and its ground truth."""
    from cabin_monitor.replay import simulated
    from cabin_monitor.simulation.script import SCRIPTS

    if script not in SCRIPTS:
        raise InputError(f"--script must be one of {', '.join(SCRIPTS)}")
    bag, labels = folder / "simulated.mcap", folder / "labels.csv"
    for path in (bag, labels, events := folder / "events.csv"):
        if path.exists():
            raise InputError(f"{path} exists already; give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with progress_bar() as bar:
            samples = bar.track(
                simulated.simulated_samples(SCRIPTS[script], seed), description="Simulating"
            )
            simulated.write_bag(bag, iter(samples))
    except BaseException:
        bag.unlink(missing_ok=True)
        raise
    simulated.write_labels(labels, SCRIPTS[script], seed)
    simulated.write_labels(events, SCRIPTS[script], seed, as_alerts=True)
    console.print(f"Wrote {bag}; replay it with --rig {SCRIPTS[script].rig}", soft_wrap=True)
