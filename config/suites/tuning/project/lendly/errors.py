class LendlyError(Exception):
    """Something that the desk should tell the member."""


class LimitReached(LendlyError):
    pass


class Blocked(LendlyError):
    pass
