"""The one error that users are meant to read."""


class InputError(ValueError):
    """A mistake in a file or a setting, with a message that names the cause and the fix.

    Pages and commands show the message as it is. It may quote a cell, so it is never logged.
    """
