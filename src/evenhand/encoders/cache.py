"""Embeddings on disk: one SQLite file for each encoder and its settings, one row for each text.

Texts are stored as hashes only. The folder can be deleted at any time.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs

from evenhand.data.inputs import Features
from evenhand.messages import first_line, logger

FORMAT_VERSION = 1


class Embedding(NamedTuple):
    vector: Features
    truncated: bool


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class Cache:
    """A cache that cannot be used costs time and nothing else: it warns once and stands aside."""

    def __init__(self, encoder: Mapping[str, Any]) -> None:
        folder = os.environ.get("EVENHAND_CACHE") or platformdirs.user_cache_dir("evenhand")
        key = _digest(json.dumps(encoder, sort_keys=True)).hex()
        self.path = Path(folder) / f"embeddings-v{FORMAT_VERSION}" / f"{key}.sqlite"
        self.usable = True

    def read(self, texts: Sequence[str]) -> dict[str, Embedding]:
        found = {}
        query = "SELECT vector, truncated FROM embeddings WHERE text = ?"
        with self._forgiving(), self._open() as database:
            for text in texts:
                if row := database.execute(query, (_digest(text),)).fetchone():
                    found[text] = Embedding(np.frombuffer(row[0], dtype="<f4"), bool(row[1]))
        return found

    def write(self, embeddings: Mapping[str, Embedding]) -> None:
        rows = (
            (_digest(text), vector.astype("<f4").tobytes(), truncated)
            for text, (vector, truncated) in embeddings.items()
        )
        if self.usable:
            with self._forgiving(), self._open() as database:
                database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS embeddings "
                "(text BLOB PRIMARY KEY, vector BLOB, truncated INTEGER)"
            )
            yield database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.usable = False
            logger.warning(
                "Going on without the cache %s: %s. Delete it, or set EVENHAND_CACHE to another "
                "folder.",
                self.path,
                first_line(error),
            )
