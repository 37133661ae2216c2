"""Asks `uirc draw` for a picture. The command has the pictures, so that importing uir loads no codec."""
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import uirc

from .display import Picture
from .errors import UsageError
from .options import Options


def drawn(text: str, name: str, options: Options, view: str, element: str | None,
          sizes: Mapping[str, int]) -> Picture:
    words = [uirc.PATH, "draw", "-", f"--view={view}", f"--cpu={options.get('cpu', 'native')}"]
    words += [f"-D{size}={value}" for size, value in sizes.items()]
    words += [f"--element={element}"] if element else []
    words += ["--relaxed-math"] if options.get("relaxed_math") else []
    words += ["--target=cuda"] if options.get("backend", "c").startswith("cuda") else []
    folder = Path(name).parent
    with tempfile.TemporaryDirectory() as scratch:
        if (schedule := options.get("schedule")) is not None:
            Path(scratch, "schedule").write_text(str(schedule), encoding="utf-8")
            words += [f"--schedule={scratch}/schedule"]
        elif options.get("optimize", True):
            words += ["-O"]
        done = subprocess.run(words, input=text, capture_output=True, encoding="utf-8",
                              cwd=folder if folder.is_dir() else None)
    if done.returncode != 0:
        raise UsageError(done.stderr.strip())
    return Picture(done.stdout)
