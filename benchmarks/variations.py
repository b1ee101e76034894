"""What `bios` gains from groups known for a tenth of the rows, and from edited training texts.

It measures, and has no target.
"""

import logging

import numpy as np
import pandas as pd
from support.measuring import outside_data

import evenhand

COLUMNS = {"text": "text", "label": "profession", "group": "gender", "split": "split"}
KNOWN = 0.1


def show(title, comparison):
    print(title)
    for row in comparison.to_dict()["results"][:-1]:
        names = ("accuracy", "fairness", "dto", "leakage_within_class")
        print(f"  {row['method']:10}", *(f"{row[n]:.1%} ±{row[n + '_sd']:.1%}" for n in names))


def partial_groups(table):
    """Dev and test keep their groups, so that the figures are on the same rows."""
    hidden = (table["split"] == "train") & (np.random.default_rng(0).random(len(table)) >= KNOWN)
    table = table.assign(gender=table["gender"].mask(hidden))
    options = {
        "features": outside_data("bios.minilm.npy"),
        "methods": "balanced,eo-glb,con-dp,leace",
    }
    for partial in (False, True):
        found = evenhand.compare(table, partial_groups=partial, **options, **COLUMNS)
        show(f"{KNOWN:.0%} of training groups known, partial_groups={partial}", found)


def edited_texts(table):
    show("Edited texts", evenhand.compare(table, methods="augment,mask,balanced", **COLUMNS))
    train, dev, test = (table[table["split"] == name] for name in ("train", "dev", "test"))
    for method in ("ce", "augment", "mask", "balanced"):
        model = evenhand.FairClassifier(method).fit(
            train["text"],
            train["profession"],
            sensitive_features=train["gender"],
            validation=(dev["text"], dev["profession"], dev["gender"]),
        )
        found = evenhand.probes.swap(model, test["text"], terms="gender").to_dict()
        print(f"  {method:10} flips {found['flip_rate']:.1%} of {found['texts']:,} test texts")


if __name__ == "__main__":
    logging.disable()
    bios = pd.read_csv(outside_data("bios.csv"))
    partial_groups(bios)
    edited_texts(bios)
