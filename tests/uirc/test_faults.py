"""A full disk, a closed pipe, signals, a broken compiler, a damaged cache and two uircs at once.

None may lose a file, or leave one that is half written or temporary.
"""
import json
import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from coursework import RIGHT, VALID, CourseworkTest, column, hand_in, negate
from harness import UIRC, WORKLOADS

RUN = ["run", "sum.uir", "--in", "x=[1, 2]"]
SUM = """%x = param slot=0 dtype=i32 shape=[2]
%y = param slot=1 dtype=i32 shape=[]
%values = load %x
%total = reduce %values op=add axes=[0]
%done = store %y %total
"""
BLUR = [WORKLOADS / "blur3.uir", "-D", "h=24", "-D", "w=40"]
TUNE = ["tune", *BLUR, "-o", "old.txt"]
GRADE_C = ["grade", "./negate-c", "negate-c/solution.c"]
CLASS_C = ["grade-class", "class-c", "./negate-c", "-o", "marks", "--jobs", "2"]
LEARN = ["learn", "--workspace", "course"]
COMPILING = ([*RUN, "--backend", "c"], [*RUN, "--backend", "cuda-sim"], GRADE_C)
WRITING = (
    [*RUN, "--backend", "oracle", "--out", "y=old.txt", "--out", "x=new.npy"],
    ["emit", "sum.uir", "-o", "old.txt"],
    ["lower", "sum.uir", "-o", "old.txt"],
    ["schedule", "sum.uir", "-o", "old.txt"],
    ["fmt", "--write", "untidy.uir"],
    ["new", "deep/task"],
    ["pack", "conv1d-valid", "-o", "old.zip"],
    ["grade", "conv1d-valid", VALID / "solution.uir", "-o", "old.txt"],
    [*LEARN, "--lesson", "2"],
)


def contents_of(folder):
    """Each file's bytes. A folder counts too, but for those that a course makes as it goes."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes()
            for path in Path(folder).rglob("*") if path.is_file() or "course" not in path.parts}


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(") ")[-1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class FaultTest(CourseworkTest):
    """Works in ./work, beside the cache, the temporary folder and some tools."""

    def setUp(self):
        super().setUp()
        self.top = Path.cwd()
        for name in ("work", "tmp", "tools"):
            os.mkdir(name)
        os.rename("negate-c", "work/negate-c")
        os.chdir("work")
        self.env.pop("CC", None)
        self.env["TMPDIR"] = str(self.top / "tmp")
        hand_in(".", {"sum.uir": SUM, "untidy.uir": "%a=const   1\n", "old.txt": "precious",
                      "old.zip": "precious", "class/ann.uir": RIGHT, "class/bob.uir": RIGHT,
                      "class-c/ann.c": negate(), "class-c/bob.c": negate()})

    def tearDown(self):
        self.assert_tidy()

    def assert_tidy(self):
        self.assertEqual(os.listdir(self.top / "tmp"), [])
        self.assertEqual(list(self.top.rglob(".uirc-*")), [])

    def start(self, words, **options):
        options = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) | options
        process = subprocess.Popen([UIRC, *map(str, words)], env=self.env, text=True, start_new_session=True,
                                   **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, *statuses):
        errors = process.communicate(timeout=600)[1]
        self.assertIn(process.returncode, statuses, errors)
        return errors

    def wait_for(self, condition):
        for _ in range(30000):
            if condition():
                return
            time.sleep(0.01)
        self.fail("it never happened")

    def compiler(self, script):
        """Puts a clang first on the PATH, which runs `script` if it is to make a file, named in $out."""
        path = self.top / "tools/clang"
        real = shutil.which("clang")
        path.write_text(f"""#!/bin/sh
for word; do [ "$last" = -o ] && out=$word; last=$word; done
if [ -n "$out" ] && [ -e {self.top}/broken ]; then
  real={real}
  {script}
fi
exec {real} "$@"
""")
        path.chmod(0o755)
        (self.top / "broken").touch()
        self.env["PATH"] = f"{path.parent}:{os.environ['PATH']}"

    def mend_compiler(self):
        (self.top / "broken").unlink()


class FullDisk(FaultTest):
    def limited(self, words, size, action=signal.SIG_DFL):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
            signal.signal(signal.SIGXFSZ, action)
        return self.start(words, preexec_fn=limit)

    def on_full_disk(self, words, inside):
        """Runs with a full copy of the folder `inside` in its place. Gives what it then holds, too."""
        script = """folder=$1; shift; cp -a "$folder" ../before && mount -t tmpfs -o size=1m none "$folder" &&
            cp -a ../before/. "$folder" && cd "$PWD" || exit 77
            cat /dev/zero > "$folder/fill" 2> /dev/null; "$@"; status=$?
            rm -r "$folder/fill" ../before; cp -a "$folder" ../after; exit $status"""
        if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
            self.skipTest("this user may not make a mount namespace")
        shutil.rmtree("../after", ignore_errors=True)
        done = subprocess.run(["unshare", "-rm", "sh", "-c", script, "sh", inside, UIRC, *words],
                              env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode == 77:
            self.skipTest("this user may not mount a tmpfs")
        return done, contents_of("../after")

    def test_past_a_limit_on_size_nothing_changes(self):
        self.finish(self.start([*LEARN, "--lesson", "1"]), 0)
        before = contents_of(".")
        for words in WRITING:
            for action in (signal.SIG_DFL, signal.SIG_IGN):
                with self.subTest(words=words, action=action):
                    errors = self.finish(self.limited(words, 8, action), 2)
                    self.assertRegex(errors, "cannot write .*too large")
                    self.assertEqual(contents_of("."), before)

    def test_on_a_full_disk_nothing_changes(self):
        self.finish(self.start([*LEARN, "--lesson", "1"]), 0)
        for words in (*WRITING, TUNE):
            done, after = self.on_full_disk(words, Path.cwd())
            with self.subTest(words=words):
                self.assertEqual(done.returncode, 2, done.stderr)
                self.assertRegex(done.stderr, "cannot write .*No space left")
                self.assertEqual(after, contents_of("."))

    def test_a_full_temporary_folder_is_nobodys_mark(self):
        for words in COMPILING:
            done, after = self.on_full_disk(words, self.top / "tmp")
            self.assertIn(done.returncode, (2, 3), done.stderr)
            self.assertIn("No space left", done.stderr)
            self.assertEqual((done.stdout, after), ("", {}))

    def test_a_class_keeps_its_gradebook_and_resumes_after_a_torn_journal(self):
        self.mark("class")
        gradebook = Path("marks/gradebook.csv").read_bytes()
        hand_in("class", {"cy.uir": RIGHT})
        room = Path("marks/journal.jsonl").stat().st_size + 20
        errors = self.finish(self.limited(["grade-class", "class", "conv1d-valid", "-o", "marks"], room), 2)
        self.assertIn("cannot write marks/journal.jsonl", errors)
        self.assertEqual(Path("marks/gradebook.csv").read_bytes(), gradebook)
        self.assertIn("1 submission graded, 2 kept", self.mark("class"))

    def test_a_full_device_is_an_error_and_spares_the_other_outputs(self):
        with open("/dev/full", "w") as full:
            for words in (RUN, ["emit", "sum.uir"], ["fmt", "sum.uir"], ["--help"], LEARN):
                self.assertIn("standard output", self.finish(self.start(words, stdout=full), 2))
        os.symlink("/dev/full", "full.npy")
        self.refused([*RUN, "--out", "y=old.txt", "--out", "x=full.npy"], "full.npy", "No space left")
        self.assertEqual(Path("old.txt").read_text(), "precious")


class Signals(FaultTest):
    def stuck(self, words):
        """Starts a command whose compiler leaves a file and then hangs. Gives the compiler's number too."""
        number = self.top / "number"
        number.write_text("")
        self.compiler(f'touch "$TMPDIR/cc1.s"; echo $$ > {number}; exec sleep 600')
        process = self.start(words)
        self.wait_for(lambda: number.read_text().endswith("\n"))
        return process, int(number.read_text())

    def test_a_signal_ends_the_compiler_and_clears_up(self):
        for words in COMPILING:
            for number, send in ((signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill),
                                 (signal.SIGHUP, os.kill)):
                with self.subTest(words=words, number=number):
                    process, compiler = self.stuck(words)
                    send(process.pid, number)
                    self.assertEqual(self.finish(process, -number), "")
                    self.assertFalse(is_running(compiler))
                    self.assert_tidy()

    def test_a_second_signal_ends_a_search_that_is_stuck(self):
        process, compiler = self.stuck(TUNE)
        self.wait_for(lambda: process.terminate() or process.poll() is not None)
        self.finish(process, -signal.SIGTERM)
        self.assertFalse(is_running(compiler))
        self.assertEqual(Path("old.txt").read_text(), "precious")

    def test_the_next_run_clears_up_after_a_killed_one_but_not_after_a_living_one(self):
        process, _ = self.stuck(COMPILING[0])
        self.mend_compiler()
        Path("../tmp/uirc-master").mkdir()
        before = contents_of("../tmp")
        self.uirc(*COMPILING[0])
        self.assertEqual(contents_of("../tmp"), before)
        os.killpg(process.pid, signal.SIGKILL)
        self.finish(process, -signal.SIGKILL)
        self.uirc(*COMPILING[0])
        Path("../tmp/uirc-master").rmdir()

    def test_a_signal_between_two_outputs_leaves_the_old_ones(self):
        os.mkfifo("unread.npy")
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start([*RUN, "--out", "y=old.txt", "--out", "x=unread.npy"])
            self.wait_for(lambda: list(Path().glob(".uirc-*")))
            process.send_signal(number)
            self.finish(process, -number)
            self.assertEqual(Path("old.txt").read_text(), "precious")

    def test_an_interrupted_class_leaves_no_sandbox_and_marks_nobody_down(self):
        self.uirc(*GRADE_C)
        slow = negate("for (volatile int k = 0; k < 1;) {}")
        for number, send in ((signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)):
            hand_in("class-c", {"ann.c": slow, "bob.c": slow})
            process = self.start(CLASS_C)
            self.wait_for(lambda: len(os.listdir("../tmp")) == 2)
            send(process.pid, number)
            self.finish(process, -number)
            self.assert_tidy()
            self.assertNotIn('"score"', Path("marks/journal.jsonl").read_text())

    def test_a_grader_that_is_given_up_on_leaves_no_sandbox(self):
        hand_in("class-c", {"ann.c": negate("for (volatile int k = 0; k < 1;) {}")})
        self.assertIn("had not finished", self.uirc(*CLASS_C, "--timeout", "0.3", status=1))

    def test_an_ignored_signal_stays_ignored(self):
        os.mkfifo("late.txt")
        process = self.start([*RUN, "--out", "y=old.txt", "--out", "x=late.txt"],
                             preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        self.wait_for(lambda: list(Path().glob(".uirc-*")))
        process.send_signal(signal.SIGHUP)
        self.assertEqual(Path("late.txt").read_text(), "1\n2\n")
        self.finish(process, 0)

    def test_a_closed_pipe_ends_it_quietly(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        os.symlink("/dev/stdout", "piped.txt")
        for words in (*COMPILING, ["emit", "sum.uir"], LEARN,
                      [*RUN, "--out", "y=old.txt", "--out", "x=piped.txt"]):
            with self.subTest(words=words):
                self.assertEqual(self.finish(self.start(words, stdout=writing), -signal.SIGPIPE), "")
                self.assert_tidy()
        self.assertEqual(Path("old.txt").read_text(), "precious")


class BrokenTools(FaultTest):
    def test_a_compiler_that_fails_is_named_and_nothing_of_it_is_kept(self):
        for script, cause in (('touch "$TMPDIR/crash.c"; kill -SEGV $$', "signal 11"),
                              ("head -c 5000000 /dev/zero | tr '\\0' x; exit 1", "exit status 1"),
                              ("exit 0", "made no"),
                              ('echo junk > "$out"; exit 0', "damaged"),
                              ('$real "$@"; truncate -s 1000 "$out"; exit 0', "damaged")):
            self.compiler(script)
            for words in COMPILING:
                with self.subTest(script=script, words=words):
                    errors = self.finish(self.start(words), 3)
                    self.assertRegex(errors, f"tools/clang .*{cause}|tools/clang {cause}")
                    self.assertLess(len(errors), 3000)
                    self.assert_tidy()
        self.mend_compiler()
        for words in COMPILING[:2]:
            self.assertEqual(self.uirc(*words), "y = 3\n")

    def test_a_damaged_cache_is_only_a_miss(self):
        printed = [self.uirc(*words) for words in COMPILING]
        for entry in Path("../cache").iterdir():
            whole = entry.read_bytes()
            entry.write_bytes(whole[:-200] + bytes(200))
        stale = Path("../cache/.uirc-1-0.tmp")
        stale.touch()
        os.utime(stale, (0, 0))
        self.assertEqual([self.uirc(*words) for words in COMPILING], printed)


class AtOnce(FaultTest):
    def together(self, *commands, statuses=(0,)):
        return [self.finish(process, *statuses) for process in [self.start(words) for words in commands]]

    def test_runs_share_an_empty_cache_and_an_output(self):
        self.together(*[[*RUN, "--backend", "c", "--out", "y=old.txt"]] * 4)
        self.assertEqual(Path("old.txt").read_text(), "3\n")
        self.assertEqual(len(os.listdir("../cache")), 1)

    def test_learners_share_a_workspace(self):
        exercises = ("conv1d-valid", "conv1d-padded", "conv2d-c")
        self.together(*[[*LEARN, "--reset", name] for name in exercises])
        given = json.loads(Path("course/progress.json").read_text())["files_given"]
        self.assertEqual({Path(name).parent.name for name in given}, set(exercises))
        folder = Path("course/exercises/conv1d-valid")
        (folder / "conv1d-valid.uir").write_text("precious")
        self.together(*[[*LEARN, "--reset", "conv1d-valid"]] * 4)
        self.assertEqual([path.read_text() for path in folder.glob("*.old-*")], ["precious"])

    def test_a_second_marking_of_one_folder_is_refused_or_resumes(self):
        for errors in self.together(*[["grade-class", "class", "conv1d-valid", "-o", "marks"]] * 3,
                                    statuses=(0, 2)):
            self.assertRegex(errors, r"\A\Z|another run is using")
        self.assertEqual(len(column("Report")), 2)
        self.assertEqual(Path("marks/journal.jsonl").read_text().count('"score"'), 2)


if __name__ == "__main__":
    unittest.main()
