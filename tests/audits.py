"""Worked examples as rows, and a way to pick entries from an audit."""

import numpy as np

import evenhand


def rows_of(**matrices):
    """Labels, predictions and groups, from each group's counts by label and prediction."""
    rows = [
        (label, prediction, group)
        for group, matrix in matrices.items()
        for (label, prediction), size in np.ndenumerate(matrix)
        for _ in range(size)
    ]
    return [np.array(column) for column in zip(*rows, strict=True)]


PATIENTS = rows_of(female=[[488, 1], [1, 10]], male=[[48, 3], [5, 6]])
JOBS = rows_of(f=[[18, 1, 1], [4, 5, 1], [2, 1, 2]], m=[[4, 3, 1], [1, 17, 2], [0, 2, 8]])
THREE = rows_of(a=[[0, 0], [2, 18]], b=[[0, 0], [8, 12]], c=[[0, 0], [5, 5]])


def audited(rows, **options):
    labels, predictions, groups = rows
    return evenhand.audit(labels, predictions, sensitive_features=groups, **options).to_dict()


def pick(entries, metric, name="1", **others):
    return [
        entry
        for entry in entries
        if (entry["metric"], entry["class"]) == (metric, name) and others.items() <= entry.items()
    ]


def values(summary, metric, name="1", key="value"):
    """By group, written as its values joined with a dash."""
    entries = pick(summary["rates"], metric, name)
    return {"-".join(map(str, entry["group"].values())): entry[key] for entry in entries}
