"""A frozen sentence-transformers or transformers model, behind the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evenhand.data.inputs import Texts
from evenhand.encoders.cache import Cache, Embedding
from evenhand.encoders.encoded import Encoded
from evenhand.encoders.loading import load_pretrained
from evenhand.errors import InputError
from evenhand.messages import Notes, Progress, listing

POOLINGS = ("mean", "cls")
STAGE = "Encoding"
_BATCH_TOKENS = 2048  # on a CPU, larger batches leave the processor's cache and are slower
_WINDOW = 8192  # texts that are tokenised and sorted together
_NO_LIMIT = 100_000  # tokenizers mark the lack of a limit with a huge number


@dataclass
class Pretrained:
    """The fields fix the embeddings. The weights load only when a text is not in the cache."""

    name: str
    revision: str | None
    pooling: str | None
    max_length: int | None
    _model: Any = field(default=None, repr=False, compare=False)

    @classmethod
    def open(cls, name: str, pooling: str | None, max_length: int | None) -> Self:
        if pooling not in (None, *POOLINGS):
            raise InputError(f"pooling is {pooling!r}; it can be {listing(POOLINGS)}.")
        if max_length is not None and not (isinstance(max_length, Integral) and max_length >= 4):
            raise InputError(f"max_length is {max_length!r}; it must be 4 tokens or more.")
        model, name, revision = load_pretrained(name, None)
        encoder = cls(name, revision, pooling, max_length and int(max_length))
        encoder._adopt(model)
        return encoder

    def _adopt(self, model: Any) -> None:
        """Apply our settings to the model, and take its own where we have none."""
        pooler = next((module for module in model if hasattr(module, "pooling_mode")), None)
        own = getattr(pooler, "pooling_mode", None)
        if self.pooling is not None:
            if pooler is None or not isinstance(own, str):
                raise InputError(f"{self.name} pools in its own way, which cannot be changed.")
            pooler.pooling_mode = self.pooling
        elif own in POOLINGS:
            self.pooling = own
        if not hasattr(model[0], "auto_model"):  # static embeddings read texts of any length
            if self.max_length is not None:
                raise InputError(f"{self.name} reads whole texts, so it takes no maximum length.")
        elif self.max_length is None:
            self.max_length = model.max_seq_length if model.max_seq_length < _NO_LIMIT else 512
        elif self.max_length > (most := _most_tokens(model)):
            raise InputError(f"max_length is {self.max_length}; {self.name} reads up to {most}.")
        if self.max_length is not None:
            model.max_seq_length = self.max_length
            if model.tokenizer.pad_token is None:  # GPT-2 has none; padding is masked anyway
                model.tokenizer.pad_token = model.tokenizer.eos_token
        self._model = model

    def encode(self, texts: Texts, notes: Notes, progress: Progress) -> Encoded:
        cache, distinct = Cache(self.config()), list(dict.fromkeys(texts))
        found = cache.read(distinct)
        if new := [text for text in distinct if text not in found]:
            if self._model is None:
                self._adopt(load_pretrained(self.name, self.revision)[0])
            done, total = 0, sum(map(len, new))  # characters follow the time better than texts
            progress(STAGE, done, total)
            for batch in self._embed(new):
                cache.write(batch)
                found.update(batch)
                done += sum(map(len, batch))
                progress(STAGE, done, total)
        if truncated := sum(found[text].truncated for text in texts):
            notes.add(
                f"{truncated:,} of {len(texts):,} texts were cut to their first "
                f"{self.max_length} tokens."
            )
        return Encoded(np.stack([found[text].vector for text in texts]), truncated)

    def _embed(self, texts: Sequence[str]) -> Iterator[dict[str, Embedding]]:
        for start in range(0, len(texts), _WINDOW):
            window = texts[start : start + _WINDOW]
            lengths, limit = self._lengths(window), self.max_length or _NO_LIMIT
            for rows in batches_by_length(np.minimum(lengths, limit), _BATCH_TOKENS):
                batch = [window[row] for row in rows]
                vectors = self._model.encode(batch, batch_size=len(batch), show_progress_bar=False)
                if not np.isfinite(vectors).all():
                    raise InputError(f"The encoder {self.name} gives NaN for some texts.")
                truncated = (lengths[rows] > limit).tolist()
                yield dict(zip(batch, map(Embedding, vectors, truncated), strict=True))

    def _lengths(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """In tokens, counting the encoder's prompt, and up to one more than it reads."""
        model = self._model
        if self.max_length is None:
            return np.ones(len(texts), dtype=np.int64)
        prompt = model.prompts.get(model.default_prompt_name) or ""
        tokens = model.tokenizer(
            [prompt + text for text in texts], truncation=True, max_length=self.max_length + 1
        )
        return np.array([len(ids) for ids in tokens["input_ids"]])

    def config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", "revision", "pooling", "max_length")}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {}


def _most_tokens(model: Any) -> int:
    config = model[0].auto_model.config
    positions = getattr(config, "max_position_embeddings", None) or _NO_LIMIT
    # RoBERTa and its kin count positions from just after the padding index.
    embeddings = getattr(model[0].auto_model, "embeddings", None)
    return positions - (getattr(embeddings, "padding_idx", -1) + 1) if positions > 0 else _NO_LIMIT


def batches_by_length(lengths: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int64]]:
    """Rows of like length, as many at a time as fit in `tokens` once they are padded."""
    rest = np.argsort(-lengths, kind="stable")
    while len(rest):
        size = max(1, tokens // max(1, lengths[rest[0]]))
        yield rest[:size]
        rest = rest[size:]
