"""What the tests that run on the simulator share. Each is run as: python3 SCRIPT UIRC [TEST...]"""
import re
import sys
from pathlib import Path
from unittest import main

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
import harness  # noqa: E402

__all__ = ["CommandTest", "ROOT", "UIRC", "bytes_moved", "main", "traffic"]
ROOT, UIRC = harness.ROOT, harness.UIRC


class CommandTest(harness.CommandTest):
    def attempt(self, *words, **options):
        return self.call(harness.UIRC, "run", "--backend", "cuda-sim", *words, **options)


def traffic(counts):
    """One kernel's rows: (buffer, access) -> (bytes asked for, requests, transactions or bank conflicts)."""
    rows = re.findall(r"^  (\S.*?) +(loads|stores) +(\d+) +(\d+) +(\d+)", counts, re.MULTILINE)
    return {(buffer, access): tuple(map(int, numbers)) for buffer, access, *numbers in rows}


def bytes_moved(counts, buffer, access):
    return int(re.search(rf"^  {buffer} +{access} .* (\d+)$", counts, re.MULTILINE)[1])
