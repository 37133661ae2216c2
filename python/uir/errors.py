"""What the package raises, and warns of."""
from collections.abc import Sequence
from dataclasses import dataclass, field

from .display import preformatted


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning, as `uirc check` gives it."""
    severity: str
    code: str
    message: str
    file: str
    line: int
    column: int
    notes: tuple[str, ...]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return preformatted(self.text)


class Error(Exception):
    """The base of uir's exceptions. One of just this class is a failure of uirc or of the C compiler."""


class Rejected(Error):
    """A program or a schedule has errors."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text.rstrip("\n"))
        self.diagnostics = list(diagnostics)

    def _repr_html_(self) -> str:
        return preformatted(str(self))


class UsageError(Error, ValueError, TypeError):
    """An argument, an option or a file does not fit."""


class LimitError(Error):
    """Something is past one of uirc's limits, or the machine's memory."""


class TraceError(Error, TypeError):
    """A traced function did something that no program can stand for."""


class BadIndex(Error, IndexError):
    """An index that came from data was outside its axis."""


class ProgramWarning(UserWarning):
    """A warning of the verifier, or a note of the back end."""
