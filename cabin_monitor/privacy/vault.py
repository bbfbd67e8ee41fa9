"""The escrow folder: a file per record, whose identities only a private key opens."""

import base64
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pyrage

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import replacing
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.settings import Settings, validated
from cabin_monitor.core.stamps import nanoseconds

SUFFIX, ACCESS_LOG = ".escrow", "access.log"
_DAY_S = 86_400


class Stay(Settings):
    """One person in one seat. It is in the clear for retention, and sealed too against changes."""

    id: str
    source: str  # the camera, or the file
    seat: str
    start_ns: int
    end_ns: int
    sealed_ns: int  # by the wall clock, as a file's own times may count from zero


class Record(Settings):
    version: Literal[1] = 1
    stay: Stay
    real: str  # base64 of an age file, as is the next
    anonymized: str


class Shelf(NamedTuple):
    records: dict[Path, Record]
    damaged: list[Path]


class Vault:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def seal(
        self, stay: Stay, real: Array, anonymized: Sequence[Array], keys: Sequence[str]
    ) -> None:
        """Replaces the stay's earlier record, which a power cut meanwhile leaves whole."""
        recipients = [pyrage.x25519.Recipient.from_str(key) for key in keys]

        def sealed(part: str, identities: Sequence[Array]) -> str:
            vectors = [one.astype(float).round(5).tolist() for one in identities]
            plain = json.dumps({"part": part, "stay": stay.model_dump(), "identities": vectors})
            return base64.b64encode(pyrage.encrypt(plain.encode(), recipients)).decode()

        record = Record(
            stay=stay, real=sealed("real", [real]), anonymized=sealed("anonymized", anonymized)
        )
        with replacing(self.folder / f"{stay.id}{SUFFIX}", durable=True) as partial:
            partial.write_text(record.model_dump_json(indent=1), "utf-8")

    def shelf(self) -> Shelf:
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: no such escrow folder")
        shelf = Shelf({}, [])
        for path in sorted(self.folder.glob(f"[!.]*{SUFFIX}")):
            try:
                shelf.records[path] = validated(Record, json.loads(path.read_bytes()), path)
            except (ValueError, InputError):
                shelf.damaged.append(path)
        return shelf

    def expired(self, retention_days: float) -> Iterator[Path]:
        oldest = time.time_ns() - nanoseconds(retention_days * _DAY_S)
        records = self.shelf().records
        yield from (path for path, record in records.items() if record.stay.sealed_ns < oldest)
        # A damaged record, or one that a power cut left half written, has only its file's time.
        others = (path for path in self.folder.glob(f"*{SUFFIX}") if path not in records)
        yield from (path for path in others if path.stat().st_mtime_ns < oldest)

    def erase(self, paths: Sequence[Path], reason: str) -> None:
        if paths:
            self.log("erase", reason, records=[path.stem for path in paths])
        for path in paths:
            path.unlink(missing_ok=True)

    def log(self, action: str, reason: str, **details: Any) -> None:
        user = os.environ.get("USER") or f"uid {os.getuid()}"
        entry = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "user": user}
        with (self.folder / ACCESS_LOG).open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry | {"action": action, "reason": reason, **details}) + "\n")
            file.flush()
            os.fsync(file.fileno())


def unseal(path: Path, record: Record, part: str, key: Any) -> Array | None:
    """The identities of the part `real` or `anonymized`; None if it is sealed to other keys."""
    try:
        content = json.loads(pyrage.decrypt(base64.b64decode(getattr(record, part)), [key]))
    except pyrage.DecryptError as error:
        if "no matching keys" in str(error).lower():
            return None
        raise InputError(f"{path} is damaged: {error}") from error
    except (ValueError, OSError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if (content["part"], content["stay"]) != (part, record.stay.model_dump()):
        raise InputError(f"{path} is damaged: its seat or times differ from those sealed in it")
    return np.array(content["identities"]).reshape(-1, 128)


def write_private_key(path: Path) -> str:
    """In the form that age-keygen writes. Returns the public key."""
    key = pyrage.x25519.Identity.generate()
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InputError(f"{path} exists already; replacing a key would lock its records") from None
    with os.fdopen(descriptor, "w") as file:
        file.write(f"# public key: {key.to_public()}\n{key}\n")
    return str(key.to_public())


def read_private_key(path: Path) -> Any:
    for word in path.read_text("utf-8-sig", errors="replace").split():
        with suppress(pyrage.IdentityError):
            return pyrage.x25519.Identity.from_str(word)
    raise InputError(f"{path} holds no private key; it is the file that keygen wrote")
