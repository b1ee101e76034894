"""Frozen encoders, which turn texts into the features that a network reads."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

from evenhand.data.inputs import Texts
from evenhand.encoders.pretrained import Pretrained
from evenhand.encoders.tfidf import Tfidf
from evenhand.errors import InputError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Encoder: TypeAlias = Pretrained | Tfidf


def open_encoder(
    name: str | None, *, pooling: str | None, max_length: int | None, training_texts: Texts
) -> Encoder:
    if name is None or str(name).lower().replace("-", "") != Tfidf.name:
        return Pretrained.open(DEFAULT_ENCODER if name is None else str(name), pooling, max_length)
    if pooling is not None or max_length is not None:
        raise InputError("tfidf reads whole texts, so it takes no pooling and no maximum length.")
    return Tfidf.fit(training_texts)


def restore_encoder(config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Encoder:
    """The inverse of an encoder's `config()` and `arrays()`."""
    return Tfidf.restore(arrays) if config["name"] == Tfidf.name else Pretrained(**config)
