"""The public names, arguments, flags and JSON keys. `surface.txt` may gain lines, never lose one.

After adding to the surface on purpose, run this file with EVENHAND_PIN=1 to add the new lines.
"""

import inspect
import os
from pathlib import Path

import numpy as np
from helpers import write_csv
from words.spaces import PEOPLE, write

import evenhand
from evenhand.cli import app
from evenhand.data.synthetic import synthetic_profiles

PINS = Path(__file__).with_name("surface.txt")
MODULES = ("losses", "methods", "probes", "repair", "scikit", "words")
FOLLOW_THE_DATA = ("settings", "groups", "sets", "other_spellings", "findings", "examples")


def check(section, found):
    """`found` maps each owner to its names."""
    lines = [line.split(": ") for line in PINS.read_text(encoding="utf-8").splitlines()]
    pinned = {owner: set(names.split()) for owner, names in lines}
    found = {f"{section} {owner}": set(names) or {"-"} for owner, names in found.items()}
    if os.environ.get("EVENHAND_PIN"):
        pinned |= {owner: names | pinned.get(owner, set()) for owner, names in found.items()}
        text = (f"{owner}: {' '.join(sorted(pinned[owner]))}\n" for owner in sorted(pinned))
        PINS.write_text("".join(text), encoding="utf-8")
    assert found == {owner: names for owner, names in pinned.items() if owner.startswith(section)}


def arguments(function):
    """A positional argument is pinned with its place."""
    each = enumerate(p for p in inspect.signature(function).parameters.values() if p.name != "self")
    return [p.name if p.kind is p.KEYWORD_ONLY else f"{place}={p.name}" for place, p in each]


def test_python_names_and_arguments():
    found = {}
    for module in (evenhand, *(getattr(evenhand, name) for name in MODULES)):
        found[module.__name__] = module.__all__
        for name in module.__all__:
            own, path = getattr(module, name), f"{module.__name__}.{name}"
            if not inspect.isclass(own):
                found[f"{path}()"] = arguments(own)
                continue
            ours = [base for base in own.__mro__ if base.__module__.startswith("evenhand")]
            if module is evenhand.methods:  # of a method, only its settings
                found[path] = own.setting_types() if issubclass(own, module.Method) else []
                continue
            members = {
                n: m
                for base in ours[::-1]
                for n, m in vars(base).items()
                if n[0] != "_" and not n.endswith("_request")
            }
            found[path] = members
            found |= {
                f"{path}.{n}()": arguments(m) for n, m in members.items() if inspect.isfunction(m)
            }
            if "Args:" in (own.__doc__ or ""):  # users make it themselves
                found[f"{path}()"] = arguments(own)
    check("python", found)


def test_commands_and_flags():
    def walk(own, path):
        if own.default_command and path:
            each = own.assemble_argument_collection()
            yield " ".join(path), [own.name for own in each if own.parse and own.name[:2] == "--"]
        for name in own:
            if name[0] != "-":
                yield from walk(own[name], [*path, name])

    check("flags", dict(walk(app, [])))


def keys(value, path=""):
    """To two levels: below those, keys are the user's own names."""
    for own in value if isinstance(value, list) else [value]:
        for key, inner in own.items() if isinstance(own, dict) else ():
            yield path + key
            if not path and key not in FOLLOW_THE_DATA:
                yield from keys(inner, f"{key}.")


def test_json_keys(run, quick_panel, monkeypatch):
    table = synthetic_profiles(300)
    table["other"], table["score"] = table["text"][::-1], np.linspace(0, 1, 300)
    table["hired"], table["picked"] = np.arange(300) % 2, np.arange(300) // 2 % 2
    write_csv(table), write(PEOPLE), write(PEOPLE, "1950.txt"), write(PEOPLE, "2000.txt")
    write_csv({"word": list(PEOPLE)[4:], "share": [0.9, 0.7, 0.6, 0.1, 0.2, 0.4]}, "shares.csv")
    word = "1\tShe\t_\tPRON\t_\t_\t0\troot\t_\t_\n\n"
    for name in ("u.conllu", "w.conllu"):
        Path(name).write_text("".join(f"# by = {by}\n{word}" for by in "abab"))
    Path("told.py").write_text("en, he = (lambda x, s=s: [s] * len(x) for s in ('en', 'He is.'))")
    monkeypatch.syspath_prepend(".")
    data = "t.csv --text text --label job --group gender"
    fit = f"{data} --encoder tfidf --max-epochs 6 --batch-size 32"
    ab, jobs = "--a she,woman --b he,man", "--words nurse,dancer,clerk,pilot,mason,judge"
    define = f"v.txt --define she,he --define woman,man {jobs}"
    commands = {
        "compare": f"{fit} --methods balanced --seeds 2 --out run",
        "train": f"{fit} --method ce --out m",
        "predict": "m t.csv --out p.csv",
        "audit": "t.csv --label hired --prediction picked --score score --group gender",
        "leakage": f"{data} --encoder tfidf",
        "datasheet": f"{data} --out d.md",
        "card": "run --out c.md",
        "study main": f"{fit} --methods ce --seeds 1 --out s",
        "augment": "t.csv --text text --terms gender --out a.csv",
        "cache list": "",
        "cache clear": "",
        "probe swap": "t.csv --text text --model m --terms gender",
        "probe templates": "--model m --terms gender",
        "probe pairs": "t.csv --text text --text other --model m",
        "probe language-id": "t.csv --text text --group gender --language en --model told:en",
        "probe translation": "--language tr --model told:he",
        "probe tagger": "u.conllu w.conllu --group by",
        "words weat": f"v.txt {ab} --x nurse,dancer --y pilot,mason",
        "words wefat": f"v.txt {ab} --shares shares.csv --word word --share share",
        "words distance": f"v.txt {ab} --shares shares.csv --word word --share share",
        "words decades": f"1950.txt 2000.txt {ab} {jobs}",
        "words direction": define,
        "words analogies": "v.txt --a he --b pilot --c she",
        "words specific": "v.txt --starting she,he,man",
        "words debias": f"{define} --out new.txt",
        "words report": define,
    }
    check(
        "json",
        {name: set(keys(run(f"{name} {rest} --json").json)) for name, rest in commands.items()},
    )
