"""The one error that is shown to users as it stands."""


class UserError(Exception):
    """A failure whose message names the cause and the remedy. It is shown with no traceback."""
