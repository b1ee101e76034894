"""evenhand card"""


def card() -> None:
    raise NotImplementedError
