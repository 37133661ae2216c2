"""What worked with a release must work with every later one. Each subfolder pins one release, for good.

In its pinned.json, an expected object may gain keys, and "<text>" or "<number>" stands for any such value.
In a route's request or answer, "<id of NAME>" stands for the id that the route `steps` gives that statement.
"""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "serve"))
from harness import UIRC, Server  # noqa: E402

RELEASES = sorted(path.parent for path in Path(__file__).resolve().parent.glob("*/pinned.json"))


def differences(wanted, got, place="the answer"):
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key, value in wanted.items():
            if key in got:
                yield from differences(value, got[key], f"{place}.{key}")
            else:
                yield f"{place} has no {key}"
    elif isinstance(wanted, list) and isinstance(got, list):
        if wanted[-1:] == ["..."]:
            wanted, got = wanted[:-1], got[:len(wanted) - 1]
        if len(wanted) != len(got):
            yield f"{place} has {len(got)} items, not {len(wanted)}"
        for k, pair in enumerate(zip(wanted, got)):
            yield from differences(*pair, f"{place}[{k}]")
    elif wanted != got and wanted != {str: "<text>", int: "<number>", float: "<number>"}.get(type(got), got):
        yield f"{place} is {got!r}, not {wanted!r}"


def with_ids(call, server):
    """How statements are numbered is no promise, so this asks."""
    def id_of(match):
        statements = server.call("steps", source=call["request"]["source"])["statements"]
        return str([statement and statement["name"] for statement in statements].index(match[1]))
    return json.loads(re.sub(r'"<id of (\w+)>"', id_of, json.dumps(call)))


class Releases(unittest.TestCase):
    def each_release(self):
        """Gives a copy of its folder, and what it pins."""
        self.assertTrue(RELEASES)
        for release in RELEASES:
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(shutil.copytree(release, f"{folder}/copy"))
                yield copy, json.loads((copy / "pinned.json").read_text())

    def test_a_difference_is_seen(self):
        self.assertEqual(list(differences({"a": ["<number>", "..."]}, {"a": [1, 2], "new": 0})), [])
        for got in ({}, {"a": []}, {"a": ["1"]}, {"a": 1}):
            self.assertTrue(list(differences({"a": ["<number>", "..."]}, got)), got)

    def test_flags_are_still_there(self):
        for _, pinned in self.each_release():
            for command, flags in pinned["flags"].items():
                text = subprocess.check_output([UIRC, command, "--help"], text=True)
                self.assertEqual(set(flags.split()) - set(re.findall(r"--?[\w-]+", text)), set(), command)

    def test_command_lines(self):
        for folder, pinned in self.each_release():
            path = f"{UIRC.parent}{os.pathsep}{os.environ['PATH']}"
            for call in pinned["commands"]:
                with self.subTest(call["run"]):
                    done = subprocess.run(["bash", "-o", "pipefail", "-c", call["run"]], cwd=folder,
                                          text=True, env=os.environ | {"PATH": path}, capture_output=True)
                    self.assertEqual(done.returncode, call.get("status", 0), done.stdout + done.stderr)
                    if "prints" in call:
                        self.assertEqual(done.stdout.splitlines(), call["prints"])
                    if "json" in call:
                        self.assertEqual(list(differences(call["json"], json.loads(done.stdout))), [])

    def test_routes(self):
        for folder, pinned in self.each_release():
            with Server(workspace=folder / "workspace", UIRC_DATA=str(folder / "course")) as server:
                for call in pinned["routes"]:
                    with self.subTest(call["route"]):
                        call = with_ids(call, server)
                        status, answer = server.post(call["route"], **call["request"])
                        self.assertEqual(status, call.get("status", 200), answer)
                        self.assertEqual(list(differences(call["json"], answer)), [])


if __name__ == "__main__":
    unittest.main()
