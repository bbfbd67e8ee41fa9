"""cabin-monitor evaluate"""

from pathlib import Path
from typing import Annotated, Any

from rich.table import Table
from rich.text import Text
from typer import Exit, Option

from cabin_monitor.cli.display import console, progress_bar
from cabin_monitor.cli.options import Cluster, Drives, LabelsFile, RigName, Workers

GATE_FAILED, DRIVE_FAILED = 1, 3


def evaluate(
    drives: Drives,
    labels: LabelsFile,
    out: Annotated[Path, Option(help="Folder for the results and the cache.")] = Path(
        "out/evaluation"
    ),
    rig: RigName = None,
    policy: Annotated[Path | None, Option(help="Changes to the rig's policy.")] = None,
    bundle: Annotated[
        list[Path] | None, Option(help="Model bundle, in place of the rig's.")
    ] = None,
    other_policy: Annotated[Path | None, Option(help="A policy to compare with.")] = None,
    other_bundle: Annotated[list[Path] | None, Option(help="A bundle to compare with.")] = None,
    sweep: Annotated[str | None, Option(metavar="KEY=A,B,...", help="A key of the policy.")] = None,
    require: Annotated[
        list[str] | None, Option(metavar="RULE", help="Such as 'sleep.recall>=0.9'.")
    ] = None,
    tolerance_s: Annotated[
        float, Option(min=0, help="How far an alert may be from its event.")
    ] = 2,
    cache: Annotated[Path | None, Option(help="In place of OUT/cache.")] = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Score alerts against labelled events. Exits with 1 on a failed rule, 3 on a failed drive."""
    from cabin_monitor.replay.evaluation import run
    from cabin_monitor.replay.fleet import Fleet

    question = run.Question(
        drives,
        labels,
        rig,
        policy,
        bundle or (),
        other_policy,
        other_bundle or (),
        sweep,
        require or (),
        tolerance_s,
    )
    with progress_bar() as bar:
        task = bar.add_task("Evaluating", total=1)
        found = run.evaluate(
            question,
            out,
            cache,
            Fleet(workers, cluster),
            lambda done: bar.update(task, completed=done),
        )
    compared = {"other: all": found["other"]["kinds"]["all"]} if found["other"] else {}
    _show(
        found["kinds"] | compared | {name: kinds["all"] for name, kinds in found["sweep"].items()}
    )
    problems = [f"Left out {drive}: {cause}" for drive, cause in found["failed"].items()]
    problems += [f"Failed: {gate}" for gate, passed in found["gates"].items() if not passed]
    for problem in problems:
        console.print(problem, style="red", soft_wrap=True)
    console.print(f"Report: {out / run.PAGE}", soft_wrap=True)
    raise Exit(DRIVE_FAILED if found["failed"] else GATE_FAILED if problems else 0)


def _show(rows: dict[str, dict[str, Any]]) -> None:
    from cabin_monitor.replay.evaluation.figures import FIGURES

    table = Table(
        "",
        "events",
        "recall",
        "precision",
        "false/h",
        "delay s",
        "unobserved",
        box=None,
        pad_edge=False,
    )
    table.columns[0].overflow = "fold"
    for name, row in rows.items():
        values = ("-" if row[figure] is None else f"{row[figure]:.2f}" for figure in FIGURES)
        table.add_row(Text(name), str(row["events"]), *values)
    console.print(table)
