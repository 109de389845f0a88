"""The two ways in which a measurement comes to nothing."""


class ComparisonError(Exception):
    """A fault of the usage or of Cleat, with one of Cleat's exit statuses."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(Exception):
    """A peer is missing or cannot do the work. That is reported, and is no failure."""
