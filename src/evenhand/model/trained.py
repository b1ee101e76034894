"""A network, its encoder, and the user's values behind its codes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import softmax

from evenhand.data.corpus import Corpus
from evenhand.data.inputs import Features, Texts
from evenhand.data.levels import MISSING, Codes, Value, cross, group_name, key_of
from evenhand.data.table import fold
from evenhand.encoders import Encoder
from evenhand.errors import InputError
from evenhand.messages import Notes, Progress, count, listing, quoted
from evenhand.methods.recipe import Recipe
from evenhand.network import Network, one_thread
from evenhand.training.loop import Fitted
from evenhand.training.schedule import Schedule

COLLAPSE = (
    "it keeps under half of the dev accuracy that plain training gains over always giving one "
    "answer, or it never predicts a class that plain training does"
)


@dataclass(frozen=True, kw_only=True)
class Model:
    network: Network
    encoder: Encoder | None  # None: it reads the user's own features
    classes: tuple[Value, ...]
    attributes: tuple[str, ...]
    groups: tuple[tuple[Value, ...], ...]
    label_column: str
    text_column: str | None
    method: str
    settings: dict[str, Any]
    training: dict[str, Any]  # the schedule, the seed and the epoch that dev chose
    collapsed: bool
    synthetic: bool
    evaluation: dict[str, Any] | None = None  # on test rows, if there were any

    @classmethod
    def of(
        cls,
        fitted: Fitted,
        recipe: Recipe,
        seed: int,
        schedule: Schedule,
        corpus: Corpus,
        encoder: Encoder | None,
    ) -> Self:
        return cls(
            network=fitted.network,
            encoder=encoder,
            classes=corpus.classes[: corpus.n_classes],
            attributes=corpus.attributes,
            groups=corpus.group_values[: corpus.n_groups],
            label_column=corpus.label_name,
            text_column=corpus.text_name,
            method=recipe.name,
            settings=recipe.settings,
            training={**asdict(schedule), "seed": seed, "epoch": fitted.epoch},
            collapsed=fitted.score.collapsed,
            synthetic=corpus.synthetic,
        )

    def warn_if_collapsed(self, notes: Notes) -> None:
        if self.collapsed:
            notes.add(f"This {self.method} model has collapsed: {COLLAPSE}. Do not rely on it.")

    def require_encoder(self) -> Encoder:
        if self.encoder is None:
            raise InputError(
                f"This model was trained on {self.network.n_features:,} features per row, not on "
                "texts. Give it features made in the same way (--features)."
            )
        return self.encoder

    def features(self, inputs: Texts | Features, notes: Notes, progress: Progress) -> Features:
        """What the network reads, from texts or from features of the right width."""
        width = self.network.n_features
        if inputs.ndim == 1:
            encoder = self.require_encoder()
            if not len(inputs):
                return np.empty((0, width), dtype=np.float32)
            return encoder.encode(inputs, notes, progress).features  # type: ignore[arg-type]
        if inputs.shape[1] != width:
            raise InputError(
                f"The features have {count(inputs.shape[1], 'column')}, but the model was "
                f"trained on {width:,}."
            )
        if self.encoder is not None:
            notes.add(
                f"This model was trained on texts. The features must come from "
                f"{self.encoder.name}, or the predictions mean nothing."
            )
        return inputs  # type: ignore[return-value]

    def group_codes(self, columns: Mapping[str, pa.Array] | None, rows: int) -> Codes | None:
        """The groups as the network knows them, or None if it does not read them."""
        if not self.network.needs_groups:
            return None
        if columns is None or len(columns) != len(self.attributes):
            raise InputError(
                f"A {self.method} model needs each row's {' and '.join(self.attributes)} to "
                "predict. Give it with --group (sensitive_features= in Python)."
            )
        by_name = {fold(name): name for name in columns}
        if by_name.keys() == set(map(fold, self.attributes)):  # the same names in another order
            columns = {name: columns[by_name[fold(name)]] for name in self.attributes}
        given = cross(columns, notes=Notes())
        if len(given.codes) != rows:
            raise InputError(f"There are {rows:,} rows, but groups for {len(given.codes):,}.")
        known = {tuple(map(key_of, values)): code for code, values in enumerate(self.groups)}
        recode = [known.get(tuple(map(key_of, values)), MISSING) for values in given.values]
        codes = np.array([*recode, MISSING])[given.codes]
        if (strangers := np.flatnonzero(codes == MISSING)).size:
            code = given.codes[strangers[0]]
            found = "no group" if code == MISSING else quoted(group_name(given.values[code]))
            raise InputError(
                f"A {self.method} model needs a group that it was trained on "
                f"({listing(map(group_name, self.groups))}), and {count(strangers.size, 'row')} "
                f"had none of those: row {strangers[0] + 1:,} has {found}."
            )
        return codes

    def probabilities(self, features: Features, groups: Codes | None) -> NDArray[np.float64]:
        with one_thread():  # as when it was scored, so the answers are the reported ones
            return softmax(self.network.logits(features, groups).astype(np.float64), axis=1)

    def represent(self, features: Features, groups: Codes | None) -> Features:
        with one_thread():
            return self.network.represent(features, groups)
