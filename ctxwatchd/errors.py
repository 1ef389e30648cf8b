"""The one exception that reaches a person as a message."""


class UserError(Exception):
    """Something the user can mend. The text names the cause; the command line prints it without a traceback."""
