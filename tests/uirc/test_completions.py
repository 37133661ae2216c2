"""The completion scripts, in real shells. bash and zsh get a terminal, and a press of Tab."""
import os
import pty
import re
import select
import shlex
import subprocess
import unittest
from pathlib import Path

from harness import UIRC, CommandTest

# What is typed, and the last word of the line after Tab.
CASES = {
    "uirc sched": "schedule",
    "uirc --vers": "--version",
    "uirc check --inter": "--intervals",
    "uirc check prog": "program.uir",
    "uirc fmt program.uir prog": "program.uir",
    "uirc emit --name prog": "prog",
    "uirc emit --target cu": "cuda",
    "uirc emit --target=cu": "--target=cuda",
    "uirc run -D n=3 --backend oracle prog": "program.uir",
    "uirc run program.uir --in x=dat": "x=data.npy",
    "uirc run program.uir --schedule two": "two words.sched",
    "uirc grade --seed 1 conv1d-pad": "conv1d-padded",
    "uirc grade conv1d-padded prog": "program.uir",
    "uirc learn --workspace pro": "project/",
    "uirc completions z": "zsh",
}


class Completions(CommandTest):
    def setUp(self):
        super().setUp()
        for name in ("program.uir", "data.npy", "two words.sched"):
            Path(name).touch()
        Path("project").mkdir()
        self.env.update(PATH=f"{UIRC.parent}:{self.env['PATH']}", HOME=str(Path("project").resolve()),
                        TERM="dumb")
        self.env = {key: value for key, value in self.env.items() if not key.startswith("XDG_")}

    def check_with_tab(self, shell, set_up):
        """After Tab, Ctrl-A puts a command in front of the line that prints it."""
        ours, theirs = pty.openpty()
        process = subprocess.Popen(["setsid", "--ctty", *shell], stdin=theirs, stdout=theirs, stderr=theirs,
                                   env=self.env)
        os.close(theirs)
        self.addCleanup(process.wait)
        self.addCleanup(os.close, ours)

        def last_word(keys):
            os.write(ours, f"{keys}\x01show \n".encode())
            output = b""
            while not (shown := re.search(rb"<<([^%]*?)>>.*ready> ", output, re.DOTALL)):
                self.assertTrue(select.select([ours], [], [], 60)[0], output)
                output += os.read(ours, 4096)
            return shown[1].decode()

        os.write(ours, f"{set_up}; show() {{ printf '<<%s>>' \"${{@: -1}}\"; }}; PS1='ready> '\n".encode())
        output = b""
        while not re.search(rb"(?<!')ready> ", output):
            self.assertTrue(select.select([ours], [], [], 60)[0], output)
            output += os.read(ours, 4096)
        self.assertEqual({typed: last_word(typed + "\t").rstrip("/") for typed in CASES},
                         {typed: word.rstrip("/") for typed, word in CASES.items()})

    def test_bash(self):
        self.check_with_tab(["bash", "--norc", "-i"], "source <(uirc completions bash)")

    def test_zsh_sourced(self):
        self.check_with_tab(["zsh", "-f", "-i"],
                            "bindkey -e; autoload compinit; compinit -uD; source <(uirc completions zsh)")

    def test_zsh_from_its_function_path(self):
        Path("project/_uirc").write_text(self.uirc("completions", "zsh"))
        self.check_with_tab(["zsh", "-f", "-i"],
                            "bindkey -e; fpath=(~ $fpath); autoload compinit; compinit -uD")

    def fish_offers(self, typed):
        done = self.call("fish", "--no-config", "-c",
                         f"uirc completions fish | source; complete -C {shlex.quote(typed)}")
        self.assertEqual(done.stderr, "")
        return [line.split("\t")[0] for line in done.stdout.splitlines()]

    def test_fish(self):
        for typed, word in CASES.items():
            self.assertEqual(self.fish_offers(typed), [] if typed.endswith(word) else [word], typed)

    def test_every_command_and_flag_is_offered(self):
        listing = self.uirc("--help").split("Subcommands:")[1].split("\n\n")[0]
        commands = re.findall(r"^  (\w[\w-]*)", listing, re.MULTILINE)
        self.assertCountEqual(self.fish_offers("uirc "), commands)
        for command in commands:
            flags = ",".join(re.findall(r"^  (-\S+)", self.uirc(command, "--help"), re.MULTILINE)).split(",")
            self.assertCountEqual(self.fish_offers(f"uirc {command} -"), flags)

    def test_a_wrong_shell(self):
        self.refused(["completions", "csh"], "'csh'", "bash, zsh or fish")
        self.refused(["completions"], "SHELL is required")


if __name__ == "__main__":
    unittest.main()
