"""A comparison's summary as blocks, for the page and the terminal. Nothing is computed here."""

from collections.abc import Sequence
from typing import Any

from evenhand.attacks.report import LOWER_BOUND
from evenhand.data.levels import group_name
from evenhand.display.blocks import (
    Block,
    Bullets,
    Estimate,
    Folded,
    Heading,
    Intervals,
    Lead,
    Page,
    Paragraph,
    Point,
    Scatter,
    Table,
)
from evenhand.experiments.findings import MEASURE_NAMES
from evenhand.messages import count, listing, percent
from evenhand.methods.recipe import BUILT_IN
from evenhand.model.trained import COLLAPSE

Summary = dict[str, Any]

_COLUMNS = {
    "accuracy": "Accuracy",
    "fairness": "Fairness",
    "dto": "DTO",
    "leakage": "Leakage",
    "leakage_within_class": "In class",
}
SYNTHETIC = "Synthetic data with a planted stereotype: these figures describe no real people."


def terminal_blocks(summary: Summary) -> list[Block]:
    notice = [Paragraph(SYNTHETIC)] if summary["synthetic"] else []
    return [
        *notice,
        *_ranking(summary),
        Lead(summary["finding"]),
        *_saved(summary),
        *_alternative(summary),
    ]


def page(summary: Summary) -> Page:
    data = summary["data"]
    attributes = " and ".join(data["attributes"])
    title = f"Predicting {data['label']} evenly across {attributes}"
    blocks = [
        Lead(summary["finding"]),
        *_saved(summary),
        *_alternative(summary),
        *_plots(summary),
        *_rates(summary),
        Heading("Every method"),
        *_ranking(summary),
        Folded("What each method does, and the settings that dev chose", [_settings(summary)]),
        Heading("What was measured"),
        Bullets([*_scope(summary), *summary["notes"]]),
    ]
    subtitle = f"A comparison of debiasing methods by evenhand {summary['evenhand']}."
    if summary["synthetic"]:
        return Page(f"{title} (synthetic)", f"{subtitle} {SYNTHETIC}", blocks)
    return Page(title, subtitle, blocks)


def _ranking(summary: Summary) -> list[Block]:
    def cell(result: dict[str, Any], name: str) -> str:
        if result["accuracy"] is None:
            return ""
        spread = result[f"{name}_sd"]
        return percent(result[name], sign="") + ("" if spread is None else f"±{100 * spread:.1f}")

    goal, results = summary["goal"], summary["results"]
    measure = MEASURE_NAMES[goal["name"]]
    ranked_by = measure.lower().replace(" ", "_")
    rows = [
        [
            result["method"],
            *(cell(result, name) for name in _COLUMNS),
            percent(result["dev"][ranked_by], sign="") if result["dev"] else "",
            _remark(summary, result),
        ]
        for result in results
    ]
    names = [result["method"] for result in results]
    table = Table(
        ["Method", *_COLUMNS.values(), "Dev", ""],
        rows,
        numeric=range(1, 7),
        highlight=names.index(summary["recommended"]) if summary["recommended"] else None,
    )
    seeds = len(summary["seeds"])
    runs = f"mean ± standard deviation over {seeds} seeds" if seeds > 1 else "one seed"
    budget, floors = goal["accuracy_budget"], summary["floors"]
    legend = (
        f"Test figures in percent: {runs}. "
        f"Ranked by {measure} on dev"
        f"{'' if budget is None else f', within {100 * budget:g} points of the accuracy of ce'}. "
        "Fairness is 100 minus the gap in true positive rates. DTO is the distance from 100 on "
        "both. Leakage is how often the standard attacker reads the group (the label alone: "
        f"{percent(floors['label_only'], sign='')}). In class is how well the strongest of a panel "
        f"reads it among rows of one class (chance: {percent(floors['chance'], sign='')}; with "
        f"shuffled groups: {percent(floors['shuffled'], sign='')}). Lower is better for "
        "these three."
    )
    if any(result["status"] == "collapsed" for result in results):
        legend += f" A method has collapsed if {COLLAPSE}."
    if any(result["hides_group"] for result in results):
        legend += " One that only hides the group fools the standard attacker, but not the panel."
    if any(result["needs_groups"] for result in results) and not goal["allow_groups"]:
        legend += " One that needs the group to predict is recommended only with --allow-groups."
    if any(result["whole_table"] for result in results):
        legend += " One that labels a whole table at once gives no model, and is never recommended."
    return [table, Paragraph(legend, small=True)]


def _saved(summary: Summary) -> list[Block]:
    model = summary["model"] or {}
    if len(summary["seeds"]) == 1 or "accuracy" not in model:
        return []
    return [
        Paragraph(
            f"The model to use is seed {model['seed']} of {summary['recommended']}, its best on "
            f"dev. Its own test figures are accuracy {percent(model['accuracy'])}, fairness "
            f"{percent(model['fairness'])} and leakage within class "
            f"{percent(model['leakage_within_class'])}."
        )
    ]


def _alternative(summary: Summary) -> list[Block]:
    """The goal looks at one kind of fairness. Say so where another method wins the other kind."""
    rows = [
        result
        for result in summary["results"]
        if result["status"] == "ok" and not result["needs_groups"]
        if result["leakage_within_class"] is not None and result["dto"] is not None
    ]
    best = next((result for result in rows if result["method"] == summary["recommended"]), None)
    if best is None:
        return []
    other = min(rows, key=lambda result: result["leakage_within_class"])
    if other["leakage_within_class_high"] >= best["leakage_within_class_low"]:
        return []
    return [
        Paragraph(
            f"If the hidden layer matters too: on test, {other['method']} leaks least within class "
            f"({percent(other['leakage_within_class'])}), at a DTO of "
            f"{percent(other['dto'], sign='')} against {percent(best['dto'], sign='')} for "
            f"{best['method']}. To choose by leakage, on dev, use --goal leakage."
        )
    ]


def _remark(summary: Summary, result: dict[str, Any]) -> str:
    remarks = {
        "recommended": result["method"] == summary["recommended"],
        "one answer": result["method"] == "constant",
        result["status"]: result["status"] in ("collapsed", "failed"),
        "over budget": result["status"] == "ok" and not result["within_budget"],
        "only hides": result["hides_group"],
        "needs group": result["needs_groups"] and not result["whole_table"],
        "whole table": result["whole_table"],
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def pareto_front(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Those that no other point matches on both coordinates and beats on one, from the right."""
    front: list[tuple[float, float]] = []
    for x, y in sorted(points, reverse=True):
        if not front or y > front[-1][1]:
            front.append((x, y))
    return front


def _plots(summary: Summary) -> list[Block]:
    shown = [r for r in summary["results"] if r["status"] == "ok" and r["fairness"] is not None]
    if not shown:
        return []

    def points(x: str, y: str) -> list[Point]:
        return [
            Point(
                *(r["method"], r[x], r[y], r[f"{x}_sd"], r[f"{y}_sd"]),
                highlight=r["method"] == summary["recommended"],
                hollow=r["needs_groups"],
            )
            for r in shown
        ]

    allowed = [r for r in shown if summary["goal"]["allow_groups"] or not r["needs_groups"]]
    front = pareto_front([(r["accuracy"], r["fairness"]) for r in allowed if not r["whole_table"]])
    key = "Up and to the right is better. The star is the recommendation."
    if len(summary["seeds"]) > 1:
        key += " Whiskers are one standard deviation over seeds."
    if any(r["needs_groups"] for r in shown):
        key += " A hollow point needs the group to predict."
    floors = summary["floors"]
    blocks: list[Block] = [
        Heading("Accuracy and fairness"),
        Paragraph(
            f"{key} The line is the Pareto front: no method that may be recommended beats a point "
            f"on it in both. Always giving one answer ({percent(floors['constant_accuracy'])} "
            "accurate, with no gap) and collapsed methods are left off.",
            small=True,
        ),
        Scatter(
            "Fairness against accuracy",
            *("Accuracy", "Fairness (100% minus the gap)", points("accuracy", "fairness")),
            path=front,
        ),
    ]
    if floors["chance"] is None:
        return blocks
    return [
        *blocks,
        Heading("Fair predictions, and what the model still encodes"),
        Paragraph(
            "One kind of fairness does not imply the other. Further right, the groups are served "
            "more alike; further up, the group is harder to read from the hidden layer.",
            small=True,
        ),
        Scatter(
            "Leakage against fairness",
            *(
                "Fairness (100% minus the gap)",
                "Leakage within class (less is up)",
                points("fairness", "leakage_within_class"),
            ),
            levels=[("chance", floors["chance"])],
            lower_is_better=True,
        ),
    ]


def _rates(summary: Summary) -> list[Block]:
    models = {"ce": summary["baseline"], summary["recommended"]: summary["model"]}
    series = {name: model["rates"] for name, model in models.items() if model and "rates" in model}
    if not series:
        return []
    panels: dict[str, list[tuple[str, list[Estimate]]]] = {}
    for rates in zip(*series.values(), strict=True):
        rows = count(rates[0]["n"], "row").replace(" ", "\N{NO-BREAK SPACE}")
        label = f"{group_name(list(rates[0]['group'].values()))} ({rows})"
        estimates = [Estimate(rate["value"], rate["low"], rate["high"], rows) for rate in rates]
        panels.setdefault(rates[0]["class"], []).append((label, estimates))
    names = list(series)
    return [
        Heading("True positive rates" + (", before and after" if len(names) > 1 else "")),
        Paragraph(
            "The share of each class's test rows that was predicted right, by group, with 95% "
            "intervals. Each series is one model: the seed that did best on dev.",
            small=True,
        ),
        Intervals(
            [f"before: {names[0]}", f"after: {names[1]}"] if len(names) > 1 else names,
            list(panels.items()),
        ),
    ]


def _settings(summary: Summary) -> Table:
    rows = []
    for result in summary["results"][:-1]:
        parts = [BUILT_IN[name] for name in result["method"].split("+") if name in BUILT_IN]
        settings = (f"{k}={v}" for k, v in result["settings"].items() if v is not None)
        rows.append([result["method"], "; ".join(p.summary for p in parts), ", ".join(settings)])
    return Table(["Method", "What it does", "Settings"], rows)


def _scope(summary: Summary) -> list[str]:
    data, encoder = summary["data"], summary["encoder"]
    groups = (group_name(list(group.values())) for group in data["groups"])
    source = "The user's own features" if encoder is None else f"Texts encoded by {encoder['name']}"
    return [
        f"{source}: {data['train']:,} rows to train, {data['dev']:,} to choose (dev) and "
        f"{data['test']:,} to report (test). Test rows took no part in any of the "
        f"{count(len(summary['trials']), 'trial')}, nor in any choice.",
        f"Classes: {listing(data['classes'], limit=30, quote=False)}. "
        f"Groups: {listing(groups, limit=30, quote=False)}.",
        "The gap is the root mean square, over classes, of the highest true positive rate of any "
        "group minus the lowest.",
        f"Both kinds of leakage are what attackers found. {LOWER_BOUND}",
        "Not measured: any other attribute, texts unlike these, and bias in the labels themselves.",
    ]
