"""The %%uir cell, which `%load_ext uir` adds to IPython."""
import ast
import sys
from typing import Any

from .errors import Error, UsageError
from .kernel import parse


def load_ipython_extension(shell: Any) -> None:
    def cell(line: str, text: str) -> object:
        """Checks the cell's program.

        %%uir                 only checks it
        %%uir blur            also names the kernel
        %%uir blur(a=photo)   also runs it, on any Python expressions, and gives the result
        """
        try:
            name = _name_in(line)
            kernel = parse(text, name=name or "<cell>")
            if not name:
                return None
            shell.user_ns[name] = kernel
            return None if line.strip() == name else shell.ev(line.strip())
        except Error as error:
            # The diagnostics say where the fault is, and a traceback would only show this package.
            shell_error = sys.modules["IPython.core.error"].UsageError
            raise shell_error("\n".join(["", str(error), *getattr(error, "__notes__", [])])) from None

    shell.register_magic_function(cell, "cell", "uir")


def _name_in(line: str) -> str:
    if not line.strip():
        return ""
    head = ast.parse(line.strip(), mode="eval").body
    head = head.func if isinstance(head, ast.Call) else head
    if not isinstance(head, ast.Name):
        raise UsageError("%%uir takes a name for the kernel, or a call such as blur(a=photo)")
    return head.id
