"""`evenhand.compare`, and the result that it returns."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from evenhand.classifier import FairClassifier, as_classifier
from evenhand.data.corpus import Corpus, read_corpus
from evenhand.data.splits import SPLIT_NAMES
from evenhand.data.writing import write_table
from evenhand.display.html import to_html, to_notebook_html
from evenhand.display.terminal import optional_progress
from evenhand.encoders.choice import EncoderChoice
from evenhand.errors import InputError
from evenhand.experiments.findings import find
from evenhand.experiments.goal import Goal
from evenhand.experiments.protocol import Options, run_experiment
from evenhand.experiments.report import page
from evenhand.experiments.summary import best_model, summarise
from evenhand.files import PathLike, check_output, to_json, write_text
from evenhand.frames import to_frame
from evenhand.messages import Notes, Progress, listing
from evenhand.methods.recipe import BUILT_IN, MethodSpec, Recipe, apply_settings
from evenhand.model.store import FILES, save_model
from evenhand.model.trained import Model
from evenhand.options import checked_seed, whole_number
from evenhand.training.schedule import Schedule

MAX_SEEDS = 100


class Comparison:
    """Methods ranked on dev and scored on test. Made by `evenhand.compare`."""

    def __init__(
        self, summary: dict[str, Any], model: Model | None, split: pa.Table | None
    ) -> None:
        self._summary, self._model, self._split = summary, model, split

    @property
    def recommended(self) -> str | None:
        """The best method on dev, or None if all collapsed or failed."""
        return self._summary["recommended"]

    @property
    def model(self) -> FairClassifier | None:
        """The recommended method's best seed on dev, ready to predict."""
        return None if self._model is None else as_classifier(self._model)

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        return copy.deepcopy(self._summary)

    def to_frame(self, backend: str = "pandas") -> Any:
        """One row per method, as a "pandas", "polars" or "pyarrow" frame."""
        return to_frame(self._table(), backend)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write results.json, results.csv, report.html and the recommended model to a folder."""
        folder = check_output(path, folder=True, overwrite=overwrite)
        write_text(folder / "results.json", to_json(self._summary))
        write_table(self._table(), folder / "results.csv")
        # What an earlier run left must not pass for part of this one.
        if self._model is None:
            _remove([folder / "model" / name for name in FILES])
        else:
            save_model(self._model, folder / "model")
        if self._split is None:
            _remove([folder / "split.csv"])
        else:
            write_table(self._split, folder / "split.csv")
        write_text(folder / "report.html", to_html(page(self._summary)))

    def _table(self) -> pa.Table:
        def flat(result: dict[str, Any]) -> dict[str, Any]:
            settings = (f"{k}={v}" for k, v in result["settings"].items() if v is not None)
            row = {name: value for name, value in result.items() if name != "dev"}
            recommended = result["method"] == self.recommended
            row |= {"settings": " ".join(settings), "recommended": recommended}
            return row | ({"data": "synthetic"} if self._summary["synthetic"] else {})

        return pa.Table.from_pylist([flat(result) for result in self._summary["results"]])

    def __repr__(self) -> str:
        return "\n".join(self._summary["finding"])

    def _repr_html_(self) -> str:
        return to_notebook_html(page(self._summary))


def _remove(paths: Sequence[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def compare(
    table: Any,
    *,
    label: str,
    group: str | Sequence[str],
    text: str | None = None,
    split: str | None = None,
    features: Any = None,
    encoder: str | None = None,
    pooling: str | None = None,
    max_length: int | None = None,
    methods: str | Sequence[MethodSpec] | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int = 3,
    seed: int = 0,
    goal: str = "dto",
    accuracy_budget: float | None = None,
    allow_groups: bool = False,
    max_epochs: int = Schedule.max_epochs,
    patience: int = Schedule.patience,
    batch_size: int = Schedule.batch_size,
    learning_rate: float = Schedule.learning_rate,
    jobs: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Tune debiasing methods on dev, score them on test, and recommend one.

    Args:
        table: A path, a data frame, or a mapping from names to columns.
        label: The column to predict.
        group: The column of groups, or several to cross.
        text: The column of texts. Optional with `features`.
        split: A column that holds train, dev and test. By default a 60/20/20 split is drawn.
        features: A matrix or a .npy file with a row for each row of the table, in place of an
            encoder.
        encoder: A hub name, a folder, or "tfidf". By default all-MiniLM-L6-v2.
        pooling: "mean" or "cls". By default the encoder's own.
        max_length: The most tokens read of a text. By default the encoder's own limit.
        methods: Names or objects of `evenhand.methods`. By default all. `ce` always runs.
        settings: Values to fix and not search, such as {"adv.strength": 1}.
        seeds: How many seeds each method's winner is repeated over.
        seed: The first of those seeds.
        goal: What to lower: "dto", "gap" or "leakage" (within class).
        accuracy_budget: How much dev accuracy may be lost against `ce`, as a fraction. By default
            0.02 for the goals "gap" and "leakage", and no limit for "dto".
        allow_groups: Whether a method that needs the group to predict may be recommended.
        max_epochs: The most passes over the training rows.
        patience: Stop after this many epochs in which dev did not improve.
        batch_size: Rows per step.
        learning_rate: Adam's.
        jobs: Worker processes. By default one per core, up to 8. The figures do not depend on it.
        progress: Whether to show a progress bar on stderr.
    """
    options = make_options(
        methods=methods,
        settings=settings or {},
        seeds=seeds,
        seed=seed,
        goal=Goal(goal, accuracy_budget, allow_groups),
        schedule=Schedule(
            max_epochs=max_epochs,
            patience=patience,
            batch_size=batch_size,
            learning_rate=learning_rate,
        ),
        encoder=EncoderChoice(name=encoder, pooling=pooling, max_length=max_length),
        jobs=jobs,
    )
    notes = Notes()
    # A frame's columns may be named by numbers.
    groups = list(map(str, group if isinstance(group, list | tuple) else [group]))
    text, split = (None if name is None else str(name) for name in (text, split))
    corpus = read_corpus(
        table,
        text=text,
        label=str(label),
        group=groups,
        split=split,
        features=features,
        notes=notes,
    )
    with optional_progress(progress) as advance:
        return compare_corpus(corpus, options, notes, advance)


def make_options(
    *,
    methods: Any,
    settings: Mapping[str, Any],
    seeds: int,
    seed: int,
    goal: Goal,
    schedule: Schedule,
    encoder: EncoderChoice,
    jobs: int | None,
) -> Options:
    if isinstance(methods, str):
        methods = [name for name in methods.split(",") if name.strip()]
    elif not isinstance(methods, list | tuple):
        methods = list(BUILT_IN) if methods is None else [methods]
    if not methods:
        raise InputError(f"No method is named. The methods are {', '.join(BUILT_IN)}.")
    # `ce` is first so that it wins ties. The constant row is always shown, so naming it is idle.
    specs = ["ce", *(spec for spec in methods if spec != "constant")]
    recipes = list(dict.fromkeys(map(Recipe.of, specs)))
    names = [recipe.name for recipe in recipes]
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{listing(sorted(twice))} is named twice, with different settings.")
    first = checked_seed(seed, "seed")
    return Options(
        recipes=apply_settings(recipes, settings),
        seeds=range(first, first + whole_number(seeds, "seeds", most=MAX_SEEDS)),
        goal=goal,
        schedule=schedule,
        encoder=encoder,
        jobs=None if jobs is None else whole_number(jobs, "jobs"),
    )


def compare_corpus(
    corpus: Corpus, options: Options, notes: Notes, progress: Progress
) -> Comparison:
    run = run_experiment(corpus, options, notes, progress)
    model = best_model(run, run.eligible[0]) if run.eligible else None
    summary = summarise(run, model, notes)
    summary = {"finding": find(summary), **summary, "notes": list(notes)}
    split = None
    if corpus.split_drawn:
        split = pa.table({"row": corpus.rows + 1, "split": [SPLIT_NAMES[s] for s in corpus.split]})
    return Comparison(summary, model, split)
