"""Evaluates many drives, and writes evaluation.json, moments.csv and evaluation.html."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from cabin_monitor import __version__
from cabin_monitor.alerts.policy import Policy, overlaid
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import replacing
from cabin_monitor.core.samples import Kind
from cabin_monitor.core.settings import read_yaml, validated
from cabin_monitor.estimators.bundle import read_card
from cabin_monitor.graph.rig import load_rig
from cabin_monitor.replay.evaluation import figures
from cabin_monitor.replay.evaluation.matching import Cell, Moment, Tally, match, time_shares
from cabin_monitor.replay.evaluation.one_drive import DriveResult, Variant, evaluate_drive
from cabin_monitor.replay.fleet import Failure, Fleet, rig_for_workers
from cabin_monitor.replay.labels import Label, Labels, drive_names
from cabin_monitor.replay.pages import render_page
from cabin_monitor.replay.summary import write_csv

VERSION = 1
JSON, MOMENTS, PAGE = "evaluation.json", "moments.csv", "evaluation.html"
BASE, OTHER = "base", "other"
_MOST_MOMENTS_SHOWN = 2000


@dataclass(frozen=True)
class Question:
    drives: Sequence[Path]
    labels: Path
    rig: str | None = None
    policy: Path | None = None
    bundles: Sequence[Path] = ()
    other_policy: Path | None = None
    other_bundles: Sequence[Path] = ()
    sweep: str | None = None  # such as eyes_closed.microsleep.after_s=0.8,1,1.5
    gates: Sequence[str] = field(default_factory=tuple)
    tolerance_s: float = 2


def evaluate(
    question: Question,
    out: Path,
    cache: Path | None = None,
    fleet: Fleet | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> dict[str, Any]:
    """Returns what evaluation.json holds. Run again, it replaces its files and reuses the cache."""
    drives, variants = list(question.drives), _variants(question)
    if len({drive.resolve() for drive in drives}) < len(drives):
        raise InputError("one drive is named twice")
    labels, names = _checked(question), drive_names(drives)
    rig = rig_for_workers(question.rig)
    task = partial(evaluate_drive, rig, variants, (cache or out / "cache").absolute())
    outcomes = {}
    for place, outcome in (fleet or Fleet()).run(task, [drive.absolute() for drive in drives]):
        outcomes[drives[place]] = outcome
        progress(len(outcomes) / len(drives))
    failed = {names[d]: one.cause for d in drives if isinstance(one := outcomes[d], Failure)}
    done = {d: one for d in drives if not isinstance(one := outcomes[d], Failure)}
    if not done:
        raise InputError(next(iter(failed.values())))

    rows = {
        drive: labels.of_drive(drive, one.watched, one.duration_s + 1)
        for drive, one in done.items()
    }
    scored = [_scored(done, rows, names, n, question.tolerance_s) for n in range(len(variants))]
    results = {
        one.name: figures.tables(tallies)
        for one, (tallies, _) in zip(variants, scored, strict=True)
    }
    moments = scored[0][1]
    document: dict[str, Any] = {
        "version": VERSION,
        "software_version": __version__,
        "drives": {names[drive]: round(one.duration_s, 3) for drive, one in done.items()},
        "failed": failed,
        "unlabelled": [names[drive] for drive in done if not rows[drive]],
        **results.pop(BASE),
        "other": results.pop(OTHER, None),
        "other_less_base": figures.differences(scored[0][0], scored[1][0])
        if variants[1:2] and variants[1].name == OTHER
        else None,
        "sweep": {name: tables["kinds"] for name, tables in results.items()},
    }
    document["gates"] = {gate: figures.passes(gate, document["kinds"]) for gate in question.gates}
    _write(out, document, moments, {names[drive]: one for drive, one in done.items()})
    return document


def _checked(question: Question) -> Labels:
    """Refuses all that can be refused before hours of work."""
    for gate in question.gates:
        figures.parse_gate(gate)
    if question.rig:
        load_rig(question.rig)
    labels = Labels(question.labels, question.drives)
    for row in labels.rows:
        if row.label not in {"", "normal", *Kind}:
            raise labels.error(
                row.line, f"'{row.label}' is neither normal nor a kind of alert: {', '.join(Kind)}"
            )
    events = (row for row in labels.rows if row.label in set(Kind) - {Kind.DEGRADED})
    labels.refuse_overlaps(events, lambda row: (row.drive, row.seat.casefold(), row.label))
    return labels


def _variants(question: Question) -> list[Variant]:
    def bundles(folders: Sequence[Path]) -> tuple[Path, ...]:
        return tuple(folder.absolute() for folder in folders if read_card(folder))

    base = Variant(
        BASE, read_yaml(question.policy) if question.policy else {}, bundles(question.bundles)
    )
    variants = [base]
    if question.other_policy or question.other_bundles:
        policy = read_yaml(question.other_policy) if question.other_policy else base.policy
        variants.append(Variant(OTHER, policy, base.bundles + bundles(question.other_bundles)))
    if question.sweep:
        key, _, values = question.sweep.partition("=")
        for value in dict.fromkeys(values.split(",")):
            change: Any = value.strip()
            for part in reversed(key.split(".")):
                change = {part: change}
            variants.append(
                Variant(f"{key}={value.strip()}", overlaid(base.policy, change), base.bundles)
            )
    origins = {BASE: question.policy, OTHER: question.other_policy}
    for variant in variants:
        validated(Policy, variant.policy, origins.get(variant.name) or "--sweep")
    return variants


def _scored(
    done: dict[Path, DriveResult],
    rows: dict[Path, list[Label]],
    names: dict[Path, str],
    variant: int,
    tolerance_s: float,
) -> tuple[dict[Cell, Tally], dict[str, list[Moment]]]:
    # A sensor's fault is no false alert, unless the labels keep track of those too.
    kinds = {row.label for own in rows.values() for row in own} | (
        {alert.kind for one in done.values() for each in one.alerts for alert in each}
        - {Kind.DEGRADED}
    )
    total: dict[Cell, Tally] = defaultdict(Tally)
    moments = {}
    for drive, result in done.items():
        alerts = [alert for alert in result.alerts[variant] if alert.kind in kinds]
        tallies, moments[names[drive]] = match(alerts, rows[drive], names[drive], tolerance_s)
        for cell, tally in tallies.items():
            for name, value in vars(tally).items():
                setattr(total[cell], name, getattr(total[cell], name) + value)
        for seat, watched in result.watched.items():
            for person, share in time_shares(
                rows[drive], names[drive], seat, result.duration_s
            ).items():
                for kind in kinds.intersection(watched):
                    tally, seen_s = (
                        total[Cell(kind, seat, person)],
                        result.observed_s[variant].get(f"{seat} {kind}", 0),
                    )
                    tally.hours += share * result.duration_s / 3600
                    tally.unobserved_hours += share * max(result.duration_s - seen_s, 0) / 3600
    return dict(sorted(total.items())), moments


def _write(
    out: Path,
    document: dict[str, Any],
    moments: dict[str, list[Moment]],
    done: dict[str, DriveResult],
) -> None:
    with replacing(out / JSON) as draft:
        draft.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", "utf-8")
    listed = [(drive, *moment) for drive, own in moments.items() for moment in own]
    with replacing(out / MOMENTS) as draft:
        write_csv(draft, ("drive", *Moment._fields), listed)
    wrong = [
        (drive, one) for drive, own in moments.items() for one in own if one.outcome != "found"
    ]
    shown = []
    for drive, moment in wrong[:_MOST_MOMENTS_SHOWN]:
        margin_s = max(moment.end_s - moment.start_s, 10)
        span = max(moment.start_s - margin_s, 0), moment.end_s + margin_s
        events, alerts = (
            [
                one
                for one in some
                if one.seat == moment.seat and one.start_s < span[1] and one.end_s > span[0]
            ]
            for some in (
                [one for one in moments[drive] if one.outcome != "false"],
                done[drive].alerts[0],
            )
        )
        shown.append(
            {"drive": drive, "moment": moment, "span": span, "events": events, "alerts": alerts}
        )
    page = render_page(
        "evaluation",
        **document,
        moments=shown,
        left_out=len(wrong) - len(shown),
        figures=figures.FIGURES,
    )
    with replacing(out / PAGE) as draft:
        draft.write_text(page, "utf-8")
