"""The Python package. Cases with PyTorch, JAX or CuPy run where those are installed."""

import gc
import importlib
import importlib.util
import json
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
import keel
import numpy as np


def check_hotspot(steps, temperature, power, expected):
    hotspot = keel.load("hotspot.keel")
    cases.check_close(hotspot(steps, temperature, power).numpy(), expected)


def ints(*values):
    return np.array(values, np.int32)


class WithNumpy(unittest.TestCase):
    def setUp(self):
        self.gather = keel.load(Path("gather.keel"))

    def test_the_signature_has_a_parameter_for_each_field(self):
        mixed = keel.load("mixed.keel")
        self.assertEqual(mixed.parameters[1:3], (("uint8", 1, True), ("float32", 0, False)))
        self.assertIn("[]{weight: f32, count: u8}", repr(mixed))
        self.assertIn("kernel 1", mixed.explain())

    def test_scalars_are_numbers_both_ways(self):
        mixed = keel.load("mixed.keel")
        fields = np.float32([1, 2]), np.uint8([3, 9])
        flags, total = mixed(*fields, 0.5, np.int64(4))
        self.assertEqual((flags.numpy().tolist(), flags.dtype, total), ([False, True], "bool", 1.5))
        for wrong in (256, -1, 2.5, "4"):
            self.assertRaises(keel.UsageError, mixed, *fields, 1, wrong)
        self.assertRaises(keel.ShapeError, mixed, fields[0], np.uint8([3]), 1, 1)

    def test_bfloat16_is_rounded_and_read_as_float32(self):
        result = keel.load("narrow.keel")(np.float32([0, 1]), 0.1)
        self.assertEqual(result.dtype, "bfloat16")
        self.assertEqual(np.asarray(result).tolist(), [0.10009765625, 1.1015625])

    def test_any_layout_of_numpy_serves(self):
        xs = np.arange(8, dtype=np.int32)
        for given in (
            xs[::-2],
            xs[::-2].astype(">i4"),
            np.frombuffer(xs[::-2].tobytes(), np.int32),
        ):
            self.assertEqual(self.gather(given, np.int64([3, 0])).numpy().tolist(), [1, 7])
        self.assertEqual(self.gather(ints(), np.int64([])).shape, (0,))

    def test_a_result_is_an_argument_and_a_tensor(self):
        once = self.gather(ints(1, 2, 3), np.int64([2, 0]))
        self.assertEqual(self.gather(once, np.int64([0])).numpy().tolist(), [3])
        on_host = keel.Context("cpu").load("gather.keel")(once, np.int64([1, 0]))
        first, second = np.from_dlpack(on_host), np.from_dlpack(on_host)
        del on_host
        self.assertEqual(first.tolist(), [1, 3])
        self.assertEqual(first.ctypes.data, second.ctypes.data)

    def test_an_argument_is_let_go(self):
        xs = ints(1, 2)
        alive = weakref.ref(xs)
        self.gather(xs, np.int64([0])).numpy()
        del xs
        gc.collect()
        self.assertIsNone(alive())

    def test_errors_have_their_classes_and_the_line_of_the_source(self):
        with self.assertRaisesRegex(IndexError, r"prepare.cpp:\d+: index \[5\]") as caught:
            self.gather(ints(1), np.int64([5])).numpy()
        self.assertIsInstance(caught.exception, keel.IndexError)
        with self.assertRaisesRegex(
            keel.UsageError, "argument 1 must be i32 of rank 1, and is f64"
        ):
            self.gather(np.zeros(1), np.int64([0]))
        self.assertRaises(keel.UsageError, self.gather, ints(1))
        self.assertRaises(keel.UsageError, self.gather, np.complex64([1]), np.int64([0]))
        self.assertRaises(keel.FormatError, keel.load, "small.case")
        self.assertRaises(keel.UsageError, keel.load, "gather.keel\0")
        self.assertRaises(keel.DeviceError, keel.Context, "abacus")
        self.assertRaisesRegex(keel.UsageError, "colour", keel.Context, colour=True)
        self.assertRaisesRegex(keel.UsageError, "space", keel.Context, cxx_options=["-I/a b"])

    def test_settings_reach_the_context(self):
        context = keel.Context(
            profile=True, sizes={"threshold": 1}, memory_limit=1 << 20, tuning_file=None
        )
        gather = context.load("gather.keel")
        gather(ints(1), np.int64([0]))
        context.pause_profiling()
        gather(ints(1), np.int64([0]))
        self.assertEqual(json.loads(context.report("json"))["kernels"][0]["runs"], 1)
        self.assertRaises(MemoryError, gather, ints(1), np.zeros(1 << 20, np.int64))

    def test_threads_share_a_program(self):
        def call(k):
            return self.gather(ints(k, -k), np.int64([1])).numpy()[0]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(call, range(200))), [-k for k in range(200)])


@unittest.skipUnless(keel.default_context().device.startswith("cuda"), "needs a CUDA GPU")
class OnCuda(unittest.TestCase):
    def framework(self, name):
        if importlib.util.find_spec(name) is None:
            self.skipTest(f"needs {name}")
        return importlib.import_module(name)

    def check_stays_on_the_gpu(self, to_gpu, from_keel, to_host):
        case = "published" if Path("published.case").exists() else "small"
        steps, temperature, power, expected = cases.read_case(case)
        context = keel.Context("cuda", profile=True)
        hotspot = context.load("hotspot.keel")
        result = from_keel(hotspot(steps, to_gpu(temperature.copy()), to_gpu(power.copy())))
        cases.check_close(to_host(result), expected)
        report = json.loads(context.report("json"))
        self.assertTrue(report["kernels"])
        self.assertEqual([copy["name"] for copy in report["copies"]], [])

    def test_pytorch(self):
        torch = self.framework("torch")
        self.check_stays_on_the_gpu(
            lambda x: torch.from_numpy(x).cuda(), torch.from_dlpack, lambda x: x.cpu().numpy()
        )

    def test_jax(self):
        jnp = self.framework("jax").numpy
        self.check_stays_on_the_gpu(jnp.asarray, jnp.from_dlpack, np.asarray)

    def test_cupy(self):
        cupy = self.framework("cupy")
        self.check_stays_on_the_gpu(cupy.asarray, cupy.from_dlpack, cupy.asnumpy)

    def test_keel_waits_for_a_tensor_that_is_still_being_computed(self):
        torch = self.framework("torch")
        gather = keel.load("gather.keel")
        xs = torch.zeros(4, dtype=torch.int32, device="cuda")
        at = torch.tensor([3], device="cuda")
        gather(xs, at).numpy()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)
            xs += 7
            self.assertEqual(torch.from_dlpack(gather(xs, at)).tolist(), [7])


if __name__ == "__main__":
    cases.main(check_hotspot)
