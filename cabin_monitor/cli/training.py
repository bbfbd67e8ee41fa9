"""cabin-monitor label and cabin-monitor train"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from cabin_monitor.cli.display import console, stepwise_progress
from cabin_monitor.cli.options import Cluster, Drives, LabelsFile, RigName, Workers
from cabin_monitor.core.errors import InputError

if TYPE_CHECKING:
    from cabin_monitor.estimators.bundle import Card

Out = Annotated[Path | None, Option(help="Folder for the bundle; out/KIND by default.")]
WindowLength = Annotated[int, Option(min=6, max=600, help="Seconds that a window spans.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one of the method's settings."),
]
Folds = Annotated[int, Option(min=2, max=100)]
Seed = Annotated[int, Option(min=0, max=1_000_000)]
Simulated = Annotated[
    bool, Option("--simulated", help="The drives are from a simulator: raise notices at most.")
]

train = typer.Typer(help="Train a model bundle on labelled drives.", rich_markup_mode=None)


def label(
    drives: Drives,
    out: Annotated[Path, Option(help="The CSV to write.")] = Path("to_label.csv"),
    labels: Annotated[Path | None, Option(help="Labels so far; they are copied to --out.")] = None,
    bundle: Annotated[Path | None, Option(help="Favour what this bundle is unsure of.")] = None,
    count: Annotated[int, Option(min=1, max=1000, help="How many intervals to propose.")] = 20,
    rig: RigName = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Propose the intervals most worth labelling."""
    from cabin_monitor.replay.fleet import Fleet
    from cabin_monitor.training.labelling import write_proposals

    with stepwise_progress() as progress:
        proposed = write_proposals(
            drives, rig, labels, bundle, count, out, Fleet(workers, cluster), progress
        )
    console.print(f"Wrote {proposed} intervals to {out}; fill in label and person.", soft_wrap=True)


@train.command()
def abnormal(
    drives: Drives,
    labels: LabelsFile,
    out: Out = None,
    rig: RigName = None,
    person: Annotated[str | None, Option(help="Adapt a bundle to this person.")] = None,
    bundle: Annotated[
        Path | None, Option(help="The bundle to adapt; the shipped one by default.")
    ] = None,
    method: Annotated[
        str, Option(help="default, ic3m, flexmatch, fixmatch or supervised.")
    ] = "default",
    window_s: WindowLength = 30,
    changes: Changes = None,
    folds: Folds = 5,
    seed: Seed = 0,
    simulated: Simulated = False,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Any label but 'normal' is an abnormal state. Run it again to resume."""
    if bundle and not person:
        raise InputError("--bundle names the bundle to adapt, so it needs --person")
    out = out or Path("out", "abnormal")
    with training_progress() as progress:
        from cabin_monitor.replay.fleet import Fleet
        from cabin_monitor.training import abnormal as trainer
        from cabin_monitor.training.examples import Request

        fleet = Fleet(workers, cluster)
        request = Request(
            drives, labels, out, rig, window_s, settings_in(changes), folds, seed, simulated, fleet
        )
        if person:
            card = trainer.adapt(request, person, bundle, progress)
        else:
            card = trainer.train(request, method, progress)
    show_card(card, out)


@train.command()
def stress(
    drives: Drives,
    labels: LabelsFile,
    out: Out = None,
    rig: RigName = None,
    compare: Annotated[
        bool, Option("--compare", help="Also score every reduction and fusion.")
    ] = False,
    window_s: WindowLength = 30,
    changes: Changes = None,
    folds: Folds = 5,
    seed: Seed = 0,
    simulated: Simulated = False,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """The labels are low, medium and high, or two of them. Run it again to resume."""
    out = out or Path("out", "stress")
    with training_progress() as progress:
        from cabin_monitor.replay.fleet import Fleet
        from cabin_monitor.training.examples import Request
        from cabin_monitor.training.stress import command

        fleet = Fleet(workers, cluster)
        request = Request(
            drives, labels, out, rig, window_s, settings_in(changes), folds, seed, simulated, fleet
        )
        card = command.train(request, progress, compare=compare)
    show_card(card, out)


@train.command()
def fatigue(
    drives: Drives,
    labels: LabelsFile,
    out: Out = None,
    rig: RigName = None,
    window_s: WindowLength = 60,
    changes: Changes = None,
    folds: Folds = 5,
    seed: Seed = 0,
    simulated: Simulated = False,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """From raw videos or bags, labelled 1 (alert) to 5 (extreme). Run it again to resume."""
    out = out or Path("out", "fatigue")
    with training_progress() as progress:
        from cabin_monitor.replay.fleet import Fleet
        from cabin_monitor.training.examples import Request
        from cabin_monitor.training.fatigue import command

        fleet = Fleet(workers, cluster)
        request = Request(
            drives, labels, out, rig, window_s, settings_in(changes), folds, seed, simulated, fleet
        )
        card = command.train(request, progress)
    show_card(card, out)


@train.command()
def hands(
    sources: Annotated[
        list[Path],
        Argument(metavar="DRIVES...|FOLDER", help="Raw drives, or images as PERSON/LABEL/IMAGE."),
    ],
    labels: Annotated[
        Path | None, Option(help="For drives: such as right_phone or left_wheel.")
    ] = None,
    out: Out = None,
    rig: RigName = None,
    view: Annotated[
        str, Option(help="The rig's name for the view that took the images.")
    ] = "hands",
    bundle: Annotated[Path | None, Option(help="Fine-tune this bundle to one driver.")] = None,
    cache: Annotated[Path, Option(help="Embeddings; they can identify people.")] = Path(
        "out/embeddings"
    ),
    changes: Changes = None,
    folds: Folds = 5,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """What each hand holds, and where it is."""
    out = out or Path("out", "hands")
    with training_progress() as progress:
        from cabin_monitor.replay.fleet import Fleet
        from cabin_monitor.training.hands import command

        card = command.train(
            sources,
            labels,
            out,
            cache,
            Fleet(workers, cluster),
            progress,
            rig=rig,
            view=view,
            settings=settings_in(changes),
            base=bundle,
            folds=folds,
            seed=seed,
        )
    columns = list(card.scores["late"])
    table = Table("held-out macro recall", *columns, box=None, pad_edge=False)
    for name, scores in card.scores.items():
        table.add_row(Text(name), *(f"{scores[column]:.3f}" for column in columns))
    console.print(table)
    console.print(f"Wrote {out}; name it as hands.bundle in a rig.", soft_wrap=True)


@contextmanager
def training_progress() -> Iterator[Callable[[str, float], None]]:
    try:
        with stepwise_progress() as progress:
            yield progress
    except ModuleNotFoundError as error:
        raise InputError(
            f"training needs {error.name}: in a clone, pip install '.[train]'"
        ) from error


def settings_in(changes: list[str] | None) -> dict[str, Any]:
    if wrong := [change for change in changes or () if "=" not in change]:
        raise InputError(f"--set takes KEY=VALUE, not '{wrong[0]}'")
    return dict(change.split("=", 1) for change in changes or ())


def show_card(card: "Card", out: Path) -> None:
    table = Table("held out", "balanced accuracy", "accuracy", "AUC", box=None, pad_edge=False)
    for name, scores in {"this bundle": card.scores["held_out"], **card.scores["rivals"]}.items():
        table.add_row(Text(name), *(f"{score:.3f}" for score in scores.values()))
    console.print(table)
    if card.best_within(card.inputs.modalities):
        console.print(f"It answers on a seat with {card.needs()}.", soft_wrap=True)
        console.print(
            f"Wrote {out}; use it with replay --bundle, or name it in a rig.", soft_wrap=True
        )
    else:
        console.print(
            f"Wrote {out}, but no rig will take it: no set of modalities reached an AUC of "
            f"{card.least_auc:g} on held-out windows. Label more, or more people.",
            style="yellow",
            soft_wrap=True,
        )
