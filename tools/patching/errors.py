"""The one error that users see."""


class RefusalError(Exception):
    """The work cannot be done, and the tree is as it was."""
