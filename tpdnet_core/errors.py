"""The one exception that users are meant to read."""


class TpdnetError(Exception):
    """Bad input or a refused action. The message names the file, where there is one, and the cause."""
