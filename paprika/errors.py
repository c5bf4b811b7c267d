"""Errors whose message is written for the user. Each entry point shows them in its own way."""


class PaprikaError(Exception):
    def __init__(self, message: str, **members: object) -> None:
        """`members` are for programs, and go into the problem document."""
        super().__init__(message)
        self.members = members


class SetupError(PaprikaError):
    """A setting is wrong, or something that Paprika needs is missing."""


class InvalidInput(PaprikaError):
    pass


class NotFound(PaprikaError):
    pass


class WrongState(PaprikaError):
    pass


class AtCapacity(PaprikaError):
    pass


class Unavailable(PaprikaError):
    """A service that Paprika relies on did not do its part. Trying again may help."""


class TimedOut(Unavailable):
    pass
