"""evenhand augment"""


def augment() -> None:
    raise NotImplementedError
