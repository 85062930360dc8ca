"""What lsmm raises and warns with when the cause lies in the user's input."""


class InputError(ValueError):
    """A user's mistake. The message names the thing, the place and the way out."""


class TooLargeError(InputError, MemoryError):
    """A problem refused before it starts, because it would not fit in memory."""


class DataWarning(UserWarning):
    """Something about the data that the user should know, though the work goes on."""
