"""The base of every settings class, and the one reader of settings files."""

import difflib
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from cabin_monitor.core.errors import InputError

MAX_FILE_BYTES, MAX_DEPTH, MAX_VALUES = 1 << 20, 32, 100_000


class Settings(BaseModel):
    """Refuses unknown keys, so that a mistyped one cannot fall back to a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"'{key.value}' is set twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a settings file may hold {MAX_FILE_BYTES >> 20} MiB at most")
    try:
        _refuse_excess(path)
        content = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not a YAML settings file: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold 'key: value' lines")
    return content


def _refuse_excess(path: Path) -> None:
    """A few aliases of aliases can stand for billions of values."""
    count, sizes = 0, {}
    within: list[tuple[str | None, int]] = []
    for event in yaml.parse(path.read_bytes(), yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            within.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = within.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(within) > MAX_DEPTH or count > MAX_VALUES:
            raise InputError(
                f"{path} is nested over {MAX_DEPTH} deep, or has over {MAX_VALUES:,} values"
            )


def validated(kind: type[S], content: object, origin: object) -> S:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        # A mistyped key is often why another one is missing.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(problem["loc"][-1]).lower(), _keys(kind), n=1)
            reason = f"unknown key '{key}'" + (f" (did you mean '{close[0]}'?)" if close else "")
        else:
            reason = (f"{key}: " if key else "") + problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{origin}: {reason}") from error


def _keys(annotation: object) -> set[str]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        fields = annotation.model_fields
        return set(fields).union(*(_keys(field.annotation) for field in fields.values()))
    return set().union(*(_keys(argument) for argument in get_args(annotation)))
