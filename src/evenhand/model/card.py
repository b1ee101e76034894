"""The README.md that lets a saved model explain itself."""

from typing import Any

from evenhand.data.levels import group_name
from evenhand.display.blocks import Block, Bullets, Heading, Paragraph, Table
from evenhand.display.markdown import escape, to_markdown
from evenhand.messages import listing, percent
from evenhand.model.trained import COLLAPSE, Model

_METADATA = """\
---
library_name: evenhand
pipeline_tag: text-classification
tags:
- fairness
---
"""


def card(model: Model) -> str:
    reads = "features" if model.encoder is None else "texts"
    groups = ", sensitive_features=groups" if model.network.needs_groups else ""
    usage = f'import evenhand\n\nmodel = evenhand.load("FOLDER")\nmodel.predict({reads}{groups})'
    title = f"A {model.method} classifier of {model.label_column}"
    return "\n".join(
        [
            _METADATA,
            f"# {escape(title)}\n",
            to_markdown(_description(model)),
            f"```python\n{usage}\n```\n",
            to_markdown([*_evaluation(model.evaluation), *_limits(model)]),
        ]
    )


def _description(model: Model) -> list[Block]:
    blocks: list[Block] = []
    if model.synthetic:
        blocks.append(Paragraph("It was trained on synthetic data, and is only a demonstration."))
    if model.collapsed:
        blocks.append(Paragraph(f"This model has collapsed: {COLLAPSE}. Do not rely on it."))
    reads = (
        f"{model.network.n_features:,} features that its user computes"
        if model.encoder is None
        else f"texts, through the frozen encoder {model.encoder.name}"
    )
    settings = {**model.settings, **model.training}
    facts = [
        f"It reads {reads}.",
        f"Classes: {listing(model.classes, limit=50, quote=False)}.",
        f"Groups, by {' and '.join(model.attributes)}: "
        f"{listing(map(group_name, model.groups), limit=50, quote=False)}.",
        f"It {'needs' if model.network.needs_groups else 'does not need'} the group to predict.",
        f"Settings: {', '.join(f'{k} = {v}' for k, v in settings.items() if v is not None)}.",
    ]
    return [*blocks, Bullets(facts)]


def _evaluation(figures: dict[str, Any] | None) -> list[Block]:
    if figures is None:
        return [Heading("Evaluation"), Paragraph("This model was not scored on test rows.")]
    floors = figures["floors"]
    rows = [
        [
            "Accuracy",
            percent(figures["accuracy"]),
            f"{percent(floors['constant_accuracy'])} by always giving one answer",
        ],
        [
            "Gap in true positive rates",
            percent(figures["gap"]),
            f"{percent(figures['gap_noise_floor'])} from noise alone",
        ],
        [
            "Leakage of the group",
            percent(figures["leakage"]),
            f"{percent(floors['majority_group'])} by guessing the commonest group, "
            f"{percent(floors['label_only'])} from the label alone",
        ],
        [
            "Leakage among rows of one class",
            percent(figures["leakage_within_class"]),
            f"{percent(floors['chance'])} by chance",
        ],
    ]
    rates = [
        [
            rate["class"],
            group_name(list(rate["group"].values())),
            percent(rate["value"]),
            f"{percent(rate['low'])} to {percent(rate['high'])}" if rate["n"] else "",
            f"{rate['n']:,}",
        ]
        for rate in figures["rates"]
    ]
    return [
        Heading("Evaluation"),
        Paragraph(f"On {figures['rows']:,} test rows, which took no part in any choice."),
        Table(["Measure", "This model", "Floor"], rows, numeric=[1]),
        Table(["Class", "Group", "True positive rate", "95% interval", "Rows"], rates, [2, 3, 4]),
    ]


def _limits(model: Model) -> list[Block]:
    return [
        Heading("Limits"),
        Bullets(
            [
                f"Only {' and '.join(model.attributes)} was considered, as the table records it.",
                "Leakage is what our attackers found. A stronger one may find more.",
                "The labels are taken as true. A bias in them is not measured.",
            ]
        ),
    ]
