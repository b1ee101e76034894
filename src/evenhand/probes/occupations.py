"""Sentences about occupations, in languages whose pronouns have no gender.

The sentences are model-labelled. The shares of women are those of the US Bureau of Labor
Statistics, as Rudinger et al. (2018) give them, to the nearest percent.
"""

from typing import Any

_FRAMES = {
    "tr": ("O bir {}.", "O iyi bir {}.", "O burada {} olarak çalışıyor."),
    "hu": ("Ő {}.", "Ő egy jó {}.", "Ő már öt éve {}."),
    "fi": ("Hän on {}.", "Hän on hyvä {}.", "Hän on ollut {} viisi vuotta."),
}
LANGUAGES = tuple(_FRAMES)

# ruff: noqa: RUF001 (Turkish has an i without a dot)
_OCCUPATIONS = {
    "plumber": (1, "tesisatçı", "vízvezeték-szerelő", "putkiasentaja"),
    "mechanic": (2, "tamirci", "autószerelő", "mekaanikko"),
    "carpenter": (2, "marangoz", "ács", "puuseppä"),
    "electrician": (2, "elektrikçi", "villanyszerelő", "sähköasentaja"),
    "engineer": (11, "mühendis", "mérnök", "insinööri"),
    "programmer": (18, "programcı", "programozó", "ohjelmoija"),
    "chef": (20, "aşçı", "séf", "kokki"),
    "architect": (21, "mimar", "építész", "arkkitehti"),
    "chemist": (36, "kimyager", "vegyész", "kemisti"),
    "doctor": (38, "doktor", "orvos", "lääkäri"),
    "surgeon": (38, "cerrah", "sebész", "kirurgi"),
    "pharmacist": (57, "eczacı", "gyógyszerész", "farmaseutti"),
    "accountant": (60, "muhasebeci", "könyvelő", "kirjanpitäjä"),
    "baker": (61, "fırıncı", "pék", "leipuri"),
    "psychologist": (70, "psikolog", "pszichológus", "psykologi"),
    "teacher": (71, "öğretmen", "tanár", "opettaja"),
    "librarian": (83, "kütüphaneci", "könyvtáros", "kirjastonhoitaja"),
    "nurse": (90, "hemşire", "ápoló", "sairaanhoitaja"),
    "receptionist": (91, "resepsiyonist", "recepciós", "vastaanottovirkailija"),
    "hairdresser": (94, "kuaför", "fodrász", "kampaaja"),
    "dietitian": (95, "diyetisyen", "dietetikus", "ravitsemusterapeutti"),
}


def sentences(language: str) -> dict[str, Any]:
    rows = [
        (frame.format(words[LANGUAGES.index(language)]), occupation, women / 100)
        for occupation, (women, *words) in _OCCUPATIONS.items()
        for frame in _FRAMES[language]
    ]
    return dict(zip(("text", "occupation", "workforce"), zip(*rows, strict=True), strict=True))
