"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from evenhand.errors import InputError
from evenhand.messages import quoted
from evenhand.training.schedule import Schedule

DATA, TRAINING, OUTPUT = (Group.create_ordered(name) for name in ("Data", "Training", "Output"))

TablePath = Annotated[str, Parameter(allow_leading_hyphen=True, group=DATA)]
Json = Annotated[bool, Parameter(group=OUTPUT, help="Print one JSON object, and nothing else.")]
Overwrite = Annotated[bool, Parameter(group=OUTPUT, help="Replace what --out already holds.")]


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class DataOptions:
    text: str | None = None
    "The column of texts."
    label: str | None = None
    "The column of labels."
    group: list[str] | None = None
    "The column of groups. Repeat it to cross several."
    split: str | None = None
    "A column that holds train, dev and test. Without it, a 60/20/20 split is drawn."
    features: Path | None = None
    "A .npy matrix with a row for each row of the table, in place of an encoder."
    encoder: str | None = None
    "A Hugging Face name, a folder, or tfidf. By default all-MiniLM-L6-v2."
    pooling: Literal["mean", "cls"] | None = None
    "By default the encoder's own."
    max_length: int | None = None
    "The most tokens read of a text. By default the encoder's own limit."


@Parameter(name="*", group=TRAINING)
@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    set: list[str] | None = None
    "METHOD.NAME=VALUE fixes a setting, which is then not searched. It may repeat."
    seed: int = 0
    "The (first) seed of training."
    max_epochs: int = Schedule.max_epochs
    "The most passes over the training rows."
    patience: int = Schedule.patience
    "Stop after this many epochs in which dev did not improve."
    batch_size: int = Schedule.batch_size
    "Rows per step."
    learning_rate: float = Schedule.learning_rate
    "Adam's learning rate."
    jobs: int | None = None
    "Worker processes. By default one per core, up to 8. The figures do not depend on it."

    def schedule(self) -> Schedule:
        return Schedule(
            max_epochs=self.max_epochs,
            patience=self.patience,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
        )

    def settings(self) -> dict[str, str]:
        settings = {}
        for item in self.set or ():
            key, equals, value = item.partition("=")
            method, dot, name = key.strip().lower().partition(".")
            if not (equals and dot):
                raise InputError(
                    f"--set {quoted(item)} must read METHOD.NAME=VALUE, as in adv.strength=1."
                )
            settings[f"{method.replace('_', '-')}.{name.replace('-', '_')}"] = value.strip()
        return settings
