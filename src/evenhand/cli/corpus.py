"""From the data options to what the library takes. It imports torch, so import it late."""

from evenhand.cli.options import DataOptions
from evenhand.data.corpus import Corpus, read_corpus
from evenhand.encoders.choice import EncoderChoice
from evenhand.errors import InputError
from evenhand.messages import Notes


def corpus_of(table: str, data: DataOptions, notes: Notes, *, needs_label: bool = True) -> Corpus:
    if needs_label and data.label is None:
        raise InputError("Name the column to predict with --label.")
    return read_corpus(
        table,
        text=data.text,
        label=data.label,
        group=data.group or (),
        split=data.split,
        features=data.features,
        notes=notes,
    )


def encoder_of(data: DataOptions) -> EncoderChoice:
    return EncoderChoice(name=data.encoder, pooling=data.pooling, max_length=data.max_length)
