"""Building every kernel ahead, by running each kind of job on a little made-up data."""


def compile_all() -> None:
    pass
