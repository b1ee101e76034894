"""The part of an audit's report that shows one model's groups.

A *chapter* is one view, or all the identities together. With many groups or classes, those
furthest out are shown and the rest are folded away.
"""

from collections.abc import Sequence
from typing import Any

from evenhand.auditing.counted import Entry
from evenhand.auditing.findings import RATE_NAMES
from evenhand.auditing.views import Group, describe
from evenhand.display.blocks import (
    Block,
    Estimate,
    Folded,
    Heading,
    Heat,
    Intervals,
    Lines,
    Paragraph,
    Table,
)
from evenhand.messages import count, percent, quoted

Views = Sequence[Entry]
Rate = tuple[str | None, str]  # a class and a metric

MOST_GROUPS, MOST_CLASSES, MOST_CURVES = 12, 6, 6
_SHORT = {"tpr": "TPR", "fpr": "FPR", "precision": "Precision", "accuracy": "Accuracy"}
_SCORE_COLUMNS = {
    "subgroup_auc": "AUC within",
    "bpsn_auc": "BPSN AUC",
    "bnsp_auc": "BNSP AUC",
    "negative_aeg": "Negative gap",
    "positive_aeg": "Positive gap",
    "ece": "ECE",
    "calibration_offset": "Offset",
}
_AMPLIFICATIONS = {
    "amplification": "Growth of each class's leading groups",
    "group_to_task": "From group to class",
    "task_to_group": "From class to group",
}


def points(value: float | None) -> str:
    return percent(value, sign="")


def p_value(p: float | None, *, equals: str = "") -> str:
    return "" if p is None else "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"


def _key(group: Group) -> tuple[Any, ...]:
    return tuple(group.items())


class Section:
    def __init__(self, summary: dict[str, Any], model: str) -> None:
        self.summary, self.model, self.positive = summary, model, summary["positive"]
        self.labelled = summary["label"] is not None
        self.rates = {(_key(e["group"]), e["class"], e["metric"]): e for e in self._own("rates")}
        self.identities = {v["attributes"][0] for v in summary["views"] if v["identity"]}

    def _own(self, name: str, views: Views | None = None) -> list[Entry]:
        wanted = None if views is None else [view["attributes"] for view in views]
        return [
            entry
            for entry in self.summary[name]
            if entry["prediction"] == self.model
            and (wanted is None or (entry.get("attributes") or list(entry["group"])) in wanted)
        ]

    def chapters(self) -> list[Views]:
        views = self.summary["views"]
        identities = [v for v in views if v["identity"] and len(v["groups"]) == 2]
        return [[view] for view in views if not view["identity"]] + [identities] * bool(identities)

    def title(self, views: Views) -> str:
        what = "identity" if views[0]["identity"] else " × ".join(views[0]["attributes"])
        return f"By {what}" + (f", under {self.model}" if self.summary["models"][1:] else "")

    def tables(self, views: Views) -> list[Block]:
        """What the terminal shows."""
        groups = self._groups(views)
        shown, rates = self._furthest(groups, self._main_rates(views)), self._main_rates(views)
        blocks: list[Block] = [self._rate_table(shown, rates)]
        if len(shown) < len(groups):
            blocks.append(Paragraph(f"The {len(shown)} furthest out of {len(groups)}.", small=True))
        return blocks + self._criteria(views)[:2]

    def blocks(self, views: Views) -> list[Block]:
        groups, rates = self._groups(views), self._main_rates(views)
        crossed = len(views[0]["attributes"])
        blocks: list[Block] = [Heading(self.title(views))]
        blocks += self._heat(views[0], rates) if crossed == 2 else self._intervals(groups, rates)
        blocks += self._criteria(views)
        every = [self._rate_table(groups, rates), *self._scores(groups)]
        if crossed == 1:
            blocks += [*self._curves(views, groups), *self._skew(views)]
        return [*blocks, Folded(f"The figures of all {count(len(groups), 'group')}", every)]

    def _groups(self, views: Views) -> list[Entry]:
        return [view["groups"][1] for view in views] if views[0]["identity"] else views[0]["groups"]

    def _name(self, group: Group) -> str:
        return next(iter(group)) if self.identities & group.keys() else describe(group)

    def _rate(self, group: Group, rate: Rate) -> Entry:
        return self.rates[_key(group), *rate]

    def _by_class(self, views: Views) -> list[Entry]:
        """The criterion of each class, those that lie furthest above their noise first."""
        metric = "tpr" if self.labelled else "selection_rate"
        entries = [e for e in self._own("criteria", views) if e["metric"] == metric]
        return sorted(
            (entry for entry in entries if entry["difference"] is not None),
            key=lambda entry: (entry["noise_floor"] or 0) - entry["difference"],
        )

    def _main_rates(self, views: Views) -> list[Rate]:
        if self.positive is not None:
            metrics = ["tpr", "fpr", "precision"] * self.labelled + ["selection_rate"]
            return [(self.positive, metric) for metric in metrics]
        classes = dict.fromkeys(entry["class"] for entry in self._by_class(views))
        first = list(classes or self.summary["classes"])[: MOST_CLASSES - self.labelled]
        if not self.labelled:
            return [(name, "selection_rate") for name in first]
        return [(None, "accuracy"), *((name, "tpr") for name in first)]

    def _furthest(self, groups: Sequence[Entry], rates: Sequence[Rate]) -> list[Entry]:
        """By how far an interval lies from the rate of all rows: a tiny group is never sure."""
        overall = {(e["class"], e["metric"]): e["value"] for e in self._own("overall")}

        def distance(group: Entry) -> float:
            entries = ((self._rate(group["group"], rate), overall[rate]) for rate in rates)
            gaps = [max(e["low"] - mean, mean - e["high"]) for e, mean in entries if e["n"]]
            return max(gaps, default=-1)

        if len(groups) <= MOST_GROUPS:
            return list(groups)
        return sorted(groups, key=distance, reverse=True)[:MOST_GROUPS]

    def _rate_title(self, rate: Rate) -> str:
        name = RATE_NAMES[rate[1]].capitalize()
        return name if rate[0] is None else f"{name} of {quoted(rate[0])}"

    def _cell(self, entry: Entry) -> str:
        return points(entry["value"]) + ("*" if entry["few_rows"] and entry["n"] else "")

    def _rate_table(self, groups: Sequence[Entry], rates: Sequence[Rate]) -> Table:
        titles = [
            _SHORT.get(metric, "Selected") + ("" if name in (None, self.positive) else f" {name}")
            for name, metric in rates
        ]
        rows = [
            [
                self._name(group["group"]),
                f"{group['rows']:,}",
                *(self._cell(self._rate(group["group"], rate)) for rate in rates),
            ]
            for group in groups
        ]
        return Table(["Group", "Rows", *titles], rows, numeric=range(1, len(rates) + 2))

    def _intervals(self, groups: Sequence[Entry], rates: Sequence[Rate]) -> list[Block]:
        panels = []
        for rate in rates:
            shown = self._furthest(groups, [rate])
            entries = [(self._name(g["group"]), self._rate(g["group"], rate)) for g in shown]
            if len(entries) > 4:
                entries.sort(key=lambda pair: -1 if pair[1]["value"] is None else pair[1]["value"])
            rows = [
                (
                    f"{name} ({entry['n']:,}{'*' * entry['few_rows']})",
                    [
                        Estimate(
                            entry["value"], entry["low"], entry["high"], count(entry["n"], "row")
                        )
                    ],
                )
                for name, entry in entries
            ]
            panels.append((self._rate_title(rate), rows))
        key = "With 95% intervals. In brackets, the rows that the rate is taken over."
        if len(groups) > MOST_GROUPS:
            key += (
                f" Each panel has the {MOST_GROUPS} of {len(groups)} groups that lie furthest out."
            )
        if self.positive is None and len(self.summary["classes"]) > len(rates):
            key += " The classes shown are those whose gaps lie furthest above noise."
        return [Paragraph(key, small=True), Intervals([self.model], panels)]

    def _heat(self, view: Entry, rates: Sequence[Rate]) -> list[Block]:
        names = view["attributes"]
        levels = {n: list(dict.fromkeys(g["group"][n] for g in view["groups"])) for n in names}
        down, across = sorted(names, key=lambda name: -len(levels[name]))

        def cell(rate: Rate, values: Group) -> Estimate:
            entry = self.rates.get((_key({name: values[name] for name in names}), *rate))
            if entry is None:
                return Estimate(None, None, None, "no rows")
            rows = count(entry["n"], "row") + "*" * entry["few_rows"]
            return Estimate(entry["value"], entry["low"], entry["high"], rows)

        overall = {(e["class"], e["metric"]): e["value"] for e in self._own("overall")}
        maps = [
            Heat(
                self._rate_title(rate),
                [describe({across: value}) for value in levels[across]],
                [
                    (
                        describe({down: a}),
                        [cell(rate, {down: a, across: b}) for b in levels[across]],
                    )
                    for a in levels[down]
                ],
                centre=overall[rate],
                higher_is_worse=rate[1] == "fpr",
            )
            for rate in rates[:2]
            if overall[rate] is not None
        ]
        key = (
            "Orange is worse than the rate of all rows, and blue is better; for a selection rate, "
            "lower and higher. A cell is coloured only as far as its 95% interval is sure."
        )
        return [Paragraph(key, small=True), *maps]

    def _criteria(self, views: Views) -> list[Block]:
        def table(first: str, named: Sequence[tuple[str, Entry]]) -> Table:
            rows = [
                [
                    name,
                    points(entry["difference"]),
                    "" if entry["noise_floor"] is None else points(entry["noise_floor"]),
                    "undefined" if entry["ratio"] is None else f"{entry['ratio']:.2f}",
                    p_value(entry["p_adjusted"]),
                    *(describe(entry[end] or {}) for end in ("lowest", "highest")),
                ]
                for name, entry in named
            ]
            columns = [first, "Difference", "Noise", "Ratio", "p", "Lowest", "Highest"]
            return Table(columns, rows, numeric=range(1, 5))

        if views[0]["identity"] or len(views[0]["groups"]) < 2:
            return []
        if self.positive is not None:
            entries = [e for e in self._own("criteria", views) if e["class"] == self.positive]
            named = [
                ((entry["criterion"] or "equal FPR").replace("_", " "), entry)
                for entry in entries
                if entry["criterion"] or entry["metric"] == "fpr"
            ]
            return [table("Criterion", named)]
        named = [(entry["class"], entry) for entry in self._by_class(views)]
        first = "TPR of" if self.labelled else "Selection of"
        blocks: list[Block] = [table(first, named[:MOST_CLASSES])] if named else []
        if rest := named[MOST_CLASSES:]:
            blocks.append(
                Folded(count(len(rest), "more class", "more classes"), [table(first, rest)])
            )
        return blocks

    def _scores(self, groups: Sequence[Entry]) -> list[Block]:
        first = _key(groups[0]["group"])
        metrics = [name for name in _SCORE_COLUMNS if (first, self.positive, name) in self.rates]
        if not metrics:
            return []
        rows = [
            [
                self._name(group["group"]),
                *(
                    self._cell(self._rate(group["group"], (self.positive, name)))
                    for name in metrics
                ),
            ]
            for group in groups
        ]
        key = (
            "Without a threshold. A low BPSN AUC means false alarms for the group, and a low BNSP "
            "AUC means misses. The gaps say how far its negatives and positives score above "
            "everyone else's. ECE is the error of calibration; an offset above 0 means scores "
            "that are too high."
        )
        columns = ["Group", *(_SCORE_COLUMNS[name] for name in metrics)]
        return [Paragraph(key, small=True), Table(columns, rows, range(1, len(columns)))]

    def _curves(self, views: Views, groups: Sequence[Entry]) -> list[Block]:
        blocks: list[Block] = []
        curves = {(_key(e["group"]), e["metric"]): e for e in self._own("curves", views)}
        for metric in dict.fromkeys(metric for _, metric in curves):
            rate = self.positive, metric
            own = [curves[_key(group["group"]), metric] for group in self._furthest(groups, [rate])]
            own = [curve for curve in own if curve["n"]]
            if len(groups) <= MOST_GROUPS:
                own.sort(key=lambda curve: -curve["n"])
            if own:
                blocks.append(
                    Lines(
                        f"{self._rate_title(rate)} against the threshold",
                        "Threshold",
                        self._rate_title(rate),
                        own[0]["thresholds"],
                        [(self._name(c["group"]), c["values"]) for c in own[:MOST_CURVES]],
                        mark=self.summary["threshold"],
                    )
                )
        key = "Where the curves lie apart, no one threshold serves the groups alike."
        if len(groups) > MOST_CURVES:
            key += f" {MOST_CURVES} of the {len(groups)} groups are drawn."
        return [Paragraph(key, small=True), *blocks] if blocks else []

    def _skew(self, views: Views) -> list[Block]:
        if not (entries := self._own("amplification", views)):
            return []
        rows = [
            [
                _AMPLIFICATIONS[entry["measure"]],
                points(entry["value"]),
                "undefined"
                if entry["low"] is None
                else f"{points(entry['low'])} to {points(entry['high'])}",
            ]
            for entry in entries
        ]
        source = {"train": "the training table", "labels": "these rows' own labels"}
        blocks: list[Block] = [
            Paragraph(
                "Above 0, predictions tie classes to groups more tightly than "
                f"{source[entries[0]['reference']]}.",
                small=True,
            ),
            Table(["Bias amplification", "Points", "95% interval"], rows, numeric=[1, 2]),
        ]
        losses: list[Any] = sorted(
            (
                item["share_of_true_positives"] / item["share"],
                self._name(entry["group"]),
                *item.values(),
            )
            for entry in self._own("compounding", views)
            for item in entry["classes"]
            if item["share"] and item["share"] < 0.5 and item["share_of_true_positives"] is not None
        )
        if shrunk := [[g, c, points(a), points(b)] for kept, g, c, a, b in losses if kept < 1]:
            columns = ["Group", "Class", "Share of the class", "Share of its true positives"]
            blocks += [
                Paragraph(
                    "Minorities of a class that are rarer still among those found:", small=True
                ),
                Table(columns, shrunk[:MOST_GROUPS], numeric=[2, 3]),
            ]
        return [Folded("Is a skew in the data made worse?", blocks)]
