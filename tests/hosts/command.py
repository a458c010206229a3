"""The `keel` command, which the variable KEEL names."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import cases
import numpy as np


def keel(*arguments, given="", status=0, **variables):
    done = subprocess.run(
        [os.environ["KEEL"], *map(str, arguments)],
        input=given,
        capture_output=True,
        text=True,
        env=os.environ | variables,
    )
    assert done.returncode == status, done
    return done


def check_hotspot(steps, temperature, power, expected):
    with tempfile.TemporaryDirectory() as name:
        first, second, result = (Path(name) / f"{k}.npy" for k in range(3))
        np.save(first, temperature)
        np.save(second, power)
        keel("run", "hotspot.keel", steps, first, second, "-o", result)
        cases.check_close(np.load(result), expected)
    printed = keel("run", "hotspot.keel", given=f"{steps} {temperature.tolist()} {power.tolist()}")
    cases.check_close(np.array(json.loads(printed.stdout.replace("f32", ""))), expected)


class Command(unittest.TestCase):
    GIVEN = "[10, 20, 30] [2, 0]"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def gather(self, *flags, command="run", **options):
        return keel(command, "-d", "cpu", "gather.keel", *flags, **{"given": self.GIVEN} | options)

    def test_devices_are_listed_and_chosen(self):
        self.assertRegex(keel("devices").stdout, r"cpu:0 .*GiB[\s\S]*interpreter:0")
        self.assertIn("interpreter", keel("explain", "gather.keel", "-d", "interpreter").stdout)
        self.assertIn("Present:", self.gather("--device", "abacus", status=1).stderr)
        self.assertIn("'abacus'", keel("explain", "gather.keel", "-p", "abacus", status=1).stderr)

    def test_a_platform_chooses_an_opencl_device(self):
        device = re.search(r"(opencl:\d+) .* on ([^,]+)", keel("devices").stdout)
        if device is None:
            self.skipTest("needs OpenCL")
        done = keel("run", "gather.keel", "-p", device[2].upper(), "-P", given=self.GIVEN)
        self.assertEqual(done.stdout, "[30i32, 10i32]\n")
        self.assertIn(device[1], done.stderr)

    def test_files_numbers_and_standard_input_mix(self):
        pairs = self.folder / "pairs.npy"
        np.save(pairs, np.array([(3, 1), (9, 2)], [("count", "u1"), ("weight", "f4")]))
        self.assertEqual(
            keel("run", "mixed.keel", pairs, "-0.5", "-", given="4u8").stdout,
            "[false, true]\n-1.5f32\n",
        )
        flags, total = self.folder / "flags.npy", self.folder / "total.npy"
        keel("run", "mixed.keel", "-", 2, 9, "-o", flags, total, given="[1, 2] [9, 3]")
        self.assertEqual((np.load(flags).tolist(), np.load(total).tolist()), ([True, False], 6))

    def test_printed_values_read_back(self):
        text = "[f32.nan, f32.inf, -f32.inf, 0.5f32]\n"
        self.assertEqual(keel("run", "narrow.keel", "-", 0, given=text).stdout, text)
        self.assertEqual(self.gather(given="[1] empty([0]i64)").stdout, "empty([0]i32)\n")

    def test_mistakes_are_named_and_nothing_is_written(self):
        out = self.folder / "out.npy"
        for message, status, arguments, given in [
            ("takes 2 inputs, and got 1", 2, ["gather.keel", "-", "-o", out], ""),
            ("more values", 2, ["gather.keel", "-o", out], "[1] [0] [0]"),
            ("gives 2 results, and 1 outputs", 2, ["mixed.keel", "-o", out], ""),
            ("named twice", 2, ["mixed.keel", "-o", out, out], ""),
            ("input 3: ", 2, ["mixed.keel", "-", 1, 300], "[1] [1]"),
            ("argument 2 has the shape [2]", 1, ["mixed.keel", "-", 1, 1], "[1] [1, 2]"),
            ("index [1] is outside", 1, ["gather.keel", "-o", out], "[1] [1]"),
            ("absent.npy", 1, ["gather.keel", "absent.npy", "-", "-o", out], "[0]"),
            ("not a saved Keel program", 1, ["small.case"], ""),
            ("no size named", 2, ["gather.keel", "--size", "x=1"], ""),
            ("--colour", 2, ["gather.keel", "--colour"], ""),
        ]:
            self.assertIn(message, keel("run", *arguments, given=given, status=status).stderr)
        self.assertFalse(out.exists())
        self.assertIn("Subcommands", keel(status=2).stderr)

    def test_logging_debugging_and_profiling(self):
        self.assertEqual(self.gather().stderr, "")
        self.assertRegex(self.gather("-L").stderr, r"launch map at prepare.cpp:\d+")
        self.assertIn("took", self.gather("-D").stderr)
        self.assertIn("after prune:", self.gather("--dump-ir", "prune").stderr)
        self.assertRegex(self.gather("-P").stderr, r"GB/s[\s\S]*prepare.cpp:\d+ map")
        report, timeline = self.folder / "report.json", self.folder / "timeline.json"
        flags = ["--runs", 5, "--profile-json", report, "--timeline", timeline]
        self.assertRegex(self.gather(*flags, command="bench").stdout, r"median .* ms of 5 calls")
        self.assertEqual(json.loads(report.read_text())["kernels"][0]["runs"], 5)
        events = json.loads(timeline.read_text())["traceEvents"]
        self.assertEqual(sum(event.get("cat") == "kernel" for event in events), 5)

    def test_sizes_are_set_listed_and_clamped(self):
        tuning = self.folder / "tuning"
        tuning.write_text("scan.group_size=7\n")
        listed = keel(
            *["--print-sizes", "--tuning", tuning, "--size", "fold.group_size=6"],
            *["--default-group-size", 1, "--default-num-groups", 2, "--default-tile-size", 3],
            *["--default-reg-tile-size", 4, "--default-threshold", 5],
        ).stdout
        values = {line.split()[0]: line.split()[2] for line in listed.splitlines()}
        names = "map.group_size fold.num_groups transpose.tile_size map.register_tile_size"
        names += " graphs.most_bytes fold.group_size scan.group_size own_rows.shared_memory"
        self.assertEqual([values[name] for name in names.split()], [*"1234567", "auto"])

        own = self.gather("--print-sizes", "--default-tile-size", 3)
        self.assertRegex(own.stdout, r"cpu_task.tile_size +tile_size +1024")
        self.assertNotIn("fold", own.stdout)
        self.assertIn("cpu_task.tile_size is 1024 in place of 3", own.stderr)

    def test_tune_shows_progress_and_writes_a_file_that_run_takes(self):
        tuning = self.folder / "tuning"
        done = self.gather("-o", tuning, "--seconds", 1, command="tune")
        self.gather("-o", tuning, "-P", command="tune", status=2)
        self.assertRegex(done.stderr, r"start: [\s\S]*trials")
        self.assertEqual(self.gather("--tuning", tuning).stdout, "[30i32, 10i32]\n")

    def test_kernels_are_dumped_and_loaded(self):
        for kind in ("source", "ptx"):
            self.gather(f"--dump-{kind}", self.folder / kind)
            (kernel,) = (self.folder / kind).iterdir()
            done = self.gather(f"--load-{kind}", kernel.parent, "-L")
            self.assertIn(f"from {kernel}", done.stderr)
        self.assertIn("-fno-such", self.gather("--cxx-option=-fno-such", status=1).stderr)
        self.gather("--nvrtc-option", "--fmad=true", "--nvrtc-option=-lineinfo")

    def test_the_cache_is_shown_and_only_its_own_files_are_cleared(self):
        cache = {"KEEL_CACHE_DIR": str(self.folder)}
        (self.folder / "notes.txt").touch()
        self.gather(**cache)
        self.assertRegex(keel("cache", **cache).stdout, r": 1 kernels, \d{4,} bytes")
        self.assertIn("removed 1", keel("cache", "--clear", **cache).stdout)
        self.assertEqual([file.name for file in self.folder.iterdir()], ["notes.txt"])


if __name__ == "__main__":
    cases.main(check_hotspot)
