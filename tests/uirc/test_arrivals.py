"""Submissions as they really arrive: re-encoded, pasted, renamed, zipped and never ending."""
import json
import os
import unittest
from pathlib import Path

from coursework import (ENDLESS, RIGHT, VALID, WRONG, CourseworkTest, column, hand_in, negate, report_of,
                        zipped)
from harness import PADDED


class Contents(CourseworkTest):
    def grade(self, exercise, name, contents, status=0):
        hand_in("work", {name: contents})
        return json.loads(self.uirc("grade", exercise, f"work/{name}", "--format", "json", status=status))

    def test_a_byte_order_mark_crlf_utf16_tabs_and_no_final_newline_change_nothing(self):
        for exercise, name, text, mark in [("conv1d-valid", "a.uir", RIGHT, "100"),
                                           ("conv1d-valid", "a.uir", WRONG, "0"),
                                           ("negate-c", "a.c", negate(), "100")]:
            forms = {"clean": text, "bom": text.encode("utf-8-sig"), "crlf": text.replace("\n", "\r\n"),
                     "utf16le": f"\ufeff{text}".encode("utf-16-le"), "tabs": text.replace(" ", "\t"),
                     "utf16be": f"\ufeff{text}".encode("utf-16-be"), "unended": text.rstrip()}
            self.mark(hand_in("class.zip", {f"{form}/{name}": forms[form] for form in forms}), exercise)
            for form in forms:
                with self.subTest(exercise=exercise, mark=mark, form=form):
                    self.assertEqual(column(exercise)[form], mark)
                    self.assertEqual(report_of(form).removeprefix(form),
                                     report_of("clean").removeprefix("clean"))

    def test_characters_pasted_from_a_slide_are_read_as_typed_and_named_with_their_place(self):
        for typed, pasted, place in [("void ", "void\u00a0", "line 2, column 5 has .*U\\+00A0"),
                                     ("-x", "\u2212x", "line 4, column 38 has .*U\\+2212"),
                                     ("void", "vo\u200bid", "line 2, column 3 has .*U\\+200B"),
                                     ("<stdio.h>", "\u201cstdio.h\u201d", "column 10 has .*U\\+201C")]:
            with self.subTest(pasted=pasted):
                report = self.grade("negate-c", "a.c", negate().replace(typed, pasted))
                self.assertRegex(report["notes"][0], place)
        report = self.grade("conv1d-valid", "a.uir", RIGHT.replace("%x = ", "%x\u00a0= "))
        self.assertRegex(report["notes"][0], r"line 2, column 3 has .*U\+00A0")

    def test_a_main_or_a_printf_left_in_is_graded_with_a_note(self):
        report = self.grade("negate-c", "a.c", negate() + "int main(void) { return 1; }\n")
        self.assertIn("main()", " ".join(report["notes"]))
        report = self.grade("negate-c", "a.c", negate('printf("N is %d\\n", N);'))
        self.assertIn("prints is not graded", " ".join(report["notes"]))
        self.assertIn("N is 3", report["printed"])

    def test_looping_for_ever_is_stopped_with_that_reason(self):
        report = self.grade("negate-c", "a.c", ENDLESS, status=1)
        self.assertEqual((report["outcome"], report["score"]), ("stopped", 0))
        self.assertIn("perhaps a loop never ends", report["message"])
        report = self.grade("conv1d-padded", "a.uir", (PADDED / "mistakes/endless.uir").read_text(), status=1)
        self.assertEqual((report["outcome"], report["score"]), ("stopped", 0))
        self.assertIn("steps", report["message"])

    def test_printing_gigabytes_is_stopped_with_that_reason(self):
        report = self.grade("negate-c", "a.c", negate('for (;;) printf("%1000d", N);'), status=1)
        self.assertIn("printed more than", report["message"])
        self.assertLess(len(json.dumps(report)), 20_000)


class Names(CourseworkTest):
    def test_a_renamed_file_is_found(self):
        names = ["Negate (1).c", "negate-2.c", "negate.c.txt", "NEGATE_C.C", "hw3/negate/answer.c"]
        files = {f"s{k}/{name}": negate() for k, name in enumerate(names)}
        self.mark(hand_in("class", files | {f"s{k}/scratch.c": "junk" for k in range(5)}), "negate-c")
        self.assertEqual(list(column("negate-c").values()), ["100"] * 5)

    def test_a_file_in_a_folder_or_a_zip_is_found_beside_macosx_litter(self):
        files = {"hw/conv1d-valid.uir": RIGHT, "hw/._conv1d-valid.uir": b"\0\5\26\7",
                 "__MACOSX/hw/conv1d-valid.uir": WRONG, "hw/.DS_Store": "", "hw/conv1d-valid.uir~": WRONG}
        for where in ("work", "work.zip"):
            self.assertIn("conv1d-valid: passed", self.uirc("grade", "conv1d-valid", hand_in(where, files)))

    def test_a_zip_inside_the_zip_of_the_class(self):
        self.mark(hand_in("class.zip", {"ann_1_10_hw.zip": zipped({"hw\\conv1d-valid.uir": RIGHT}),
                                        "bob_2_11_a.zip": zipped({"b.zip": zipped({"mine.uir": RIGHT})})}))
        self.assertEqual(column("Total"), {"ann": "100", "bob": "100"})
        self.assertIn("took a.zip/b.zip/mine.uir", column("Notes")["bob"])

    def test_an_ambiguous_submission_is_reported_with_its_candidates(self):
        hand_in("class", {"ann/conv1d-valid.uir": RIGHT, "ann/conv1d-valid (1).uir": WRONG})
        self.refused(["grade", "conv1d-valid", "class/ann"], "ambiguous", "conv1d-valid.uir", "(1).uir")
        self.assertRegex(self.mark("class", status=1), r"ann, conv1d-valid: ambiguous.*\(1\)\.uir")
        self.assertEqual((column("conv1d-valid"), column("Total")), ({"ann": ""}, {"ann": ""}))

    def test_a_file_that_two_exercises_could_claim_goes_to_neither(self):
        self.mark(hand_in("class", {"ann/homework.uir": RIGHT}), "conv1d-valid", "conv1d-padded", status=1)
        self.assertEqual((column("conv1d-valid"), column("conv1d-padded")), ({"ann": ""}, {"ann": ""}))

    def test_a_copy_and_the_unchanged_starter_are_no_rivals(self):
        hand_in("work", {"conv1d-valid.uir": (VALID / "starter.uir").read_text(),
                         "conv1d-valid mine.uir": RIGHT, "backup/conv1d-valid.uir": RIGHT})
        self.assertIn("an unchanged starter was set aside", self.uirc("grade", "conv1d-valid", "work"))

    def test_a_link_to_the_solution_is_not_followed(self):
        os.mkdir("work")
        os.symlink(VALID / "solution.uir", "work/conv1d-valid.uir")
        self.refused(["grade", "conv1d-valid", "work"], "it is a link")

    def test_a_path_in_a_zip_never_reaches_the_disk(self):
        os.makedirs("deep/down")
        os.chdir("deep/down")
        self.mark(hand_in("class.zip", {"ann_1_1_a.zip": zipped({"../../conv1d-valid.uir": RIGHT})}))
        self.assertEqual(column("Total"), {"ann": "100"})
        self.assertEqual(list(Path("../..").rglob("conv1d-valid*")), [])


class Limits(CourseworkTest):
    def test_a_bad_archive_spoils_only_its_own_mark(self):
        answer = {"conv1d-valid.uir": RIGHT}
        reasons = {"bomb": "unpacks to more than 32", "many": "more than 2000 entries", "deep": "3 deep",
                   "cut": "cut short", "huge": "larger than 1", "rar": "only zips"}
        self.mark(hand_in("class.zip", {
            "bomb_1_1_a.zip": zipped(answer | {f"{k}.dat": bytes(1 << 20) for k in range(33)}),
            "many_2_2_a.zip": zipped(answer | {f"{k}.dat": "" for k in range(2000)}),
            "deep_3_3_a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped(answer)})})}),
            "cut_4_4_a.zip": zipped(answer)[:-30],
            "huge_5_5_conv1d-valid.uir": RIGHT + "#" * (1 << 20),
            "rar_6_6_a.rar": "Rar!",
            "sound_7_7_a.zip": zipped(answer | {"video.mp4": bytes(2 << 20)})}), status=1)
        self.assertEqual(column("Total"), dict.fromkeys(reasons, "") | {"sound": "100"})
        for student, reason in reasons.items():
            self.assertIn(reason, column("Notes")[student])

    def test_a_download_that_is_cut_short_is_refused(self):
        Path("class.zip").write_bytes(zipped({f"s_{k}_{k}_a.uir": RIGHT for k in range(9)})[:1500])
        self.refused(["grade-class", "class.zip", "conv1d-valid", "-o", "marks"], "class.zip", "whole zip")
        self.assertFalse(Path("marks").exists())


if __name__ == "__main__":
    unittest.main()
