"""gputime.audit and `gputime audit`, over stand_in_library.cpp and the stand-in worker."""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import unittest
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gputime
from gputime._native import library, programs

SAMPLE = Path(__file__).resolve().parents[2] / "formats" / "synthetic-audit-1.gputime.json"
BIN = programs().parent
os.environ |= {"CUDA_VISIBLE_DEVICES": "", "STAND_IN_RECORD": str(SAMPLE)}


def asked(function):
    getattr(library(), function).restype = ctypes.c_char_p
    return getattr(library(), function)().decode()


def first_trial(timer):
    gputime.audit(timer)
    return asked("stand_in_trials").splitlines()[0]


class Function(unittest.TestCase):
    def test_gives_the_card(self):
        card = gputime.audit(lambda work: 1.0)
        self.assertIs(card.passed, True)
        self.assertEqual(card.verdicts["audit.rate"], "pass")
        self.assertEqual(card.blind_spots, ["unjoined_stream"])
        self.assertEqual(card.habits["statistic"], "mean")
        self.assertIn(card.description[0], str(card))
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(gputime.load(card.save(folder)).verdicts, card.verdicts)

    def test_a_failed_card_is_false_and_says_why_within_what_pytest_prints(self):
        record = json.loads(SAMPLE.read_text())
        record["timer"]["unit"] = "s"
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(record, file)
            file.flush()
            card = gputime.load(file.name)
        self.assertEqual((card.passed, bool(card), card.exit_code), (False, False, 1))
        self.assertIn("audit.unit: the answers are in milliseconds", repr(card)[:118])

    def test_passes_the_options(self):
        gputime.audit(len, "us", True, must_see="occasional_work", progress=False)
        self.assertEqual(
            json.loads(asked("stand_in_options")),
            {
                "name": "len",
                "unit": "us",
                "strict": True,
                "must_see": ["occasional_work"],
                "progress": False,
            },
        )

    def test_refuses_bad_arguments(self):
        self.assertRaisesRegex(TypeError, "function of the work", gputime.audit, 3.5)
        self.assertRaisesRegex(ValueError, "s, ms, us or ns", gputime.audit, len, unit="sec")
        self.assertRaisesRegex(ValueError, "unjoined_stream", gputime.audit, len, must_see=["x"])

    def test_the_work_follows_the_current_stream(self):
        stream = SimpleNamespace(cuda_stream=7)
        cuda = SimpleNamespace(is_initialized=lambda: True, current_stream=lambda: stream)

        def timer(work):
            for stream.cuda_stream in (7, 9):
                work()
            work(stream=11)
            return Fraction(1, 2)

        with mock.patch.dict(sys.modules, torch=SimpleNamespace(cuda=cuda)):
            self.assertEqual(first_trial(timer), "0.500000 7 9 11")

    def test_what_is_no_number_is_passed_as_nan(self):
        for answer in (None, "1.5", [1.0, 2.0], True, 10**400):
            self.assertEqual(first_trial(lambda work, answer=answer: answer), "nan")

    def test_an_exception_is_a_refusal_and_an_interrupt_stops_the_audit(self):
        refusing = mock.Mock(side_effect=RuntimeError("two\nlines \udc80\0"))
        self.assertEqual(first_trial(refusing), "RuntimeError: two lines ? ")
        interrupted = mock.Mock(side_effect=KeyboardInterrupt)
        self.assertRaises(KeyboardInterrupt, gputime.audit, interrupted)
        interrupted.assert_called_once()

    def test_work_that_is_kept_cannot_be_called_later(self):
        kept = []
        gputime.audit(kept.append)
        self.assertRaisesRegex(gputime.Error, "after its timer", kept[0])


TIMERS = """
import ctypes, os, time

def step():
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_char_p
    return getenv(b"STAND_IN_STEP")

def sound(work):
    print("a line without its end", end="", flush=True)
    return 1.0

def crashes(work):
    return os.abort() if step() == b"audit/copy" else 1.0

def hangs(work):
    time.sleep(100)

number = 3
"""


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "mine.py").write_text(TIMERS)
        (self.folder / "broken.py").write_text("import no_such_module")

    def run_audit(self, *words, **variables):
        stand_ins = {"GPUTIME_WORKER": BIN / "stand-in-worker", "GPUTIME_PYTHON": sys.executable}
        return subprocess.run(
            [BIN / "gputime", "audit", "--format", "json", *words],
            env=os.environ | stand_ins | {"PYTHONDONTWRITEBYTECODE": "1"} | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )

    def verdicts(self, done, verdict):
        return [
            [check["id"] for check in timer["checks"] if check["verdict"] == verdict]
            for timer in json.loads(done.stdout)["timers"]
        ]

    def test_saves_records_that_are_judged_alike_later(self):
        done = self.run_audit("mine:sound", "mine.py:sound", "--must-see", "unjoined_stream")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual(self.verdicts(done, "fail"), [["audit.sees.unjoined_stream"]] * 2)
        results = self.folder / "gputime-audits"
        self.assertEqual(len(list(results.glob("*.html"))), 1)
        again = subprocess.run(
            [BIN / "gputime", "report", results, "--format", "json"], capture_output=True
        )
        self.assertEqual(self.verdicts(again, "fail"), self.verdicts(done, "fail"))

    def test_a_plain_audit_passes_where_a_strict_one_fails(self):
        self.assertEqual(self.run_audit("mine:sound").returncode, 0)
        self.assertEqual(self.run_audit("mine:sound", "--strict").returncode, 1)
        self.assertEqual(self.run_audit("mine:sound", "--unit", "s").returncode, 1)

    def test_a_crash_costs_only_its_own_check(self):
        done = self.run_audit("mine:crashes", "mine:sound")
        self.assertEqual(done.returncode, 4)
        self.assertEqual(self.verdicts(done, "error"), [["audit.covers.copy"], []])

    def test_a_hang_is_stopped_and_the_next_timer_runs(self):
        done = self.run_audit("mine:hangs", "mine:sound", "--timeout", "5")
        statuses = [timer["status"] for timer in json.loads(done.stdout)["timers"]]
        self.assertEqual((done.returncode, statuses), (4, ["incomplete", "pass"]))

    def test_without_arguments_it_takes_the_adapters_that_are_installed(self):
        done = self.run_audit()
        names = [timer["name"] for timer in json.loads(done.stdout)["timers"]]
        self.assertLessEqual({"host", "synced", "gputime"}, set(names))
        self.assertNotEqual("cupy" in names, "cupy needs cupy" in done.stderr)

    def test_a_name_that_cannot_be_loaded_is_bad_input(self):
        for name, cause in {
            "mine": "neither MODULE:FUNCTION",
            "mine:absent": "no attribute 'absent'",
            "mine:number": "not a function",
            "nowhere:f": "No module named 'nowhere'",
            "nowhere.py:f": "no file",
            "broken:f": "no_such_module",
        }.items():
            done = self.run_audit(name, STAND_IN_RECORD="")
            self.assertEqual(done.returncode, 2, name)
            self.assertIn(cause, done.stderr)

    def test_refuses_options_that_would_do_harm_or_nothing(self):
        for words in (
            ("mine:sound", "-o", "mine.py"),
            ("mine.py:sound", "-o", "./mine.py"),
            ("host", "--unit", "s"),
        ):
            self.assertEqual(self.run_audit(*words).returncode, 2, words)
        self.assertEqual((self.folder / "mine.py").read_text(), TIMERS)

    def test_a_framework_that_cannot_use_the_gpu_is_no_failure_of_its_timer(self):
        (self.folder / "torch.py").write_text("def zeros(*_, device): assert False, 'synthetic'")
        done = self.run_audit("events")
        self.assertEqual((done.returncode, self.verdicts(done, "fail")), (4, [[]]))
        self.assertIn("AssertionError: synthetic", done.stdout)

    def test_says_what_is_missing(self):
        for variables, cause in (
            ({"STAND_IN_RECORD": ""}, "no usable GPU"),
            ({"GPUTIME_PYTHON": "false"}, "needs the gputime package"),
        ):
            done = self.run_audit("mine:sound", **variables)
            self.assertEqual(done.returncode, 4)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
