"""From a corpus to the features that its networks will read."""

from dataclasses import dataclass

from evenhand.data.corpus import Corpus
from evenhand.data.splits import TRAIN
from evenhand.encoders import Encoder, open_encoder
from evenhand.encoders.encoded import Encoded
from evenhand.errors import InputError
from evenhand.messages import Notes, Progress


@dataclass(frozen=True, kw_only=True)
class EncoderChoice:
    """The user's options. None leaves the choice to the encoder, or to our default."""

    name: str | None = None
    pooling: str | None = None
    max_length: int | None = None

    def encode(
        self, corpus: Corpus, notes: Notes, progress: Progress
    ) -> tuple[Encoder | None, Encoded]:
        if corpus.features is not None:
            if self != EncoderChoice():
                raise InputError(
                    "Features were given, so no encoder will run. Leave out either the features, "
                    "or the encoder, its pooling and its maximum length."
                )
            return None, Encoded(corpus.features)
        assert corpus.texts is not None
        encoder = open_encoder(
            self.name,
            pooling=self.pooling,
            max_length=self.max_length,
            training_texts=corpus.texts[corpus.split == TRAIN],
        )
        return encoder, encoder.encode(corpus.texts, notes, progress)
