"""How a program is to be compiled."""
import os
from typing import Literal, TypedDict

from . import _core
from .errors import UsageError


class Options(TypedDict, total=False):
    """Each is a flag of uirc. A schedule is a path, a string that ends in .sched, or else the text itself."""
    backend: Literal["c", "oracle", "cuda", "cuda-sim"]
    optimize: bool
    schedule: str | os.PathLike[str] | None
    relaxed_math: bool
    cpu: str
    arch: str


def settled(options: Options) -> Options:
    """The options, checked, and with the text of their schedule."""
    for name in options.keys() - Options.__annotations__.keys():
        raise UsageError(f"there is no option {name}; the options are {', '.join(Options.__annotations__)}")
    schedule = options.get("schedule")
    if isinstance(schedule, os.PathLike) or (schedule and schedule.endswith(".sched")):
        options = options | {"schedule": _core.read_text(os.fspath(schedule)) + "\n"}
    for_core(options).check()
    return options


def for_core(options: Options) -> _core.Options:
    schedule = options.get("schedule")
    return _core.Options(options.get("backend", "c"), bool(options.get("optimize", True)),
                         None if schedule is None else str(schedule), bool(options.get("relaxed_math")),
                         options.get("cpu", "native"), options.get("arch", ""))
