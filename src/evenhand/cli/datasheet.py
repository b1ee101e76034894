"""evenhand datasheet"""


def datasheet() -> None:
    raise NotImplementedError
