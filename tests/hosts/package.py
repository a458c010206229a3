"""The Python package. Cases with PyTorch, JAX or CuPy run where those are installed."""

import contextlib
import gc
import importlib
import importlib.util
import json
import os
import signal
import subprocess
import sys
import threading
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


def framework(name):
    if importlib.util.find_spec(name) is None:
        raise unittest.SkipTest(f"needs {name}")
    return importlib.import_module(name)


def contexts():
    """One for each back end that is present."""
    for device in ("interpreter", "cpu", "opencl", "cuda"):
        with contextlib.suppress(keel.DeviceError):
            present = keel.Context(device)
            yield present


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

    def test_a_number_is_rounded_to_bfloat16(self):
        result = keel.load("narrow.keel")(np.float32([0, 1]), 0.1)
        self.assertEqual(np.asarray(result).tolist(), [0.10009765625, 1.1015625])

    def test_bfloat16_goes_in_and_comes_back(self):
        bfloat16 = framework("ml_dtypes").bfloat16
        result = keel.load("twice.keel")(np.array([1.5, 0, -3], bfloat16)[::2])
        self.assertEqual((result.dtype, result.numpy().dtype), (bfloat16, bfloat16))
        self.assertEqual(result.numpy().tolist(), [3, -6])

    def test_bfloat16_is_read_as_float32_without_ml_dtypes(self):
        code = """if True:
            import sys, keel, numpy
            sys.modules["ml_dtypes"] = None
            result = keel.load("narrow.keel")(numpy.float32([1]), 0.5)
            print(result.dtype, repr(result.numpy()))"""
        printed = subprocess.check_output([sys.executable, "-B", "-c", code], text=True)
        self.assertEqual(printed, "float32 array([1.5], dtype=float32)\n")

    def test_dtype_suits_numpy(self):
        result = self.gather(ints(1), np.int64([0]))
        self.assertEqual(np.result_type(result, np.int8), np.int32)

    def test_dtype_suits_jax(self):
        converted = framework("jax").numpy.asarray(self.gather(ints(1, 2), np.int64([1])))
        self.assertEqual((converted.dtype, converted.tolist()), (np.int32, [2]))

    def test_a_mask_is_not_lost(self):
        at = np.int64([1])
        with self.assertRaisesRegex(keel.UsageError, "filled"):
            self.gather(np.ma.array(ints(1, 2), mask=[False, True]), at)
        self.assertRaisesRegex(keel.UsageError, "filled", keel.load("constant.keel"), np.ma.masked)
        self.assertEqual(self.gather(np.ma.array(ints(1, 2), mask=False), at).numpy().tolist(), [2])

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


class Producer:
    """Offers a NumPy array through DLPack alone."""

    def __init__(self, values):
        self.values = values

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


@unittest.skipIf(np.lib.NumpyVersion(np.__version__) < "2.2.5", "needs NumPy's DLPack 1")
class Dlpack(unittest.TestCase):
    def test_a_write_to_an_export_does_not_reach_a_captured_constant(self):
        for context in contexts():
            constant = context.load("constant.keel")
            np.from_dlpack(constant(0), device="cpu")[:] = 0
            self.assertEqual(constant(0).numpy().tolist(), [1, 2, 3], context.device)

    def test_a_result_shows_what_is_written_to_its_export(self):
        result = keel.Context("cpu").load("gather.keel")(ints(1, 2), np.int64([1]))
        np.from_dlpack(result, copy=True)[:] = 8
        self.assertEqual(result.numpy().tolist(), [2])
        np.from_dlpack(result, copy=False)[:] = 9
        self.assertEqual(result.numpy().tolist(), [9])

    def test_what_cannot_be_given_is_a_buffer_error(self):
        constant = keel.Context("cpu").load("constant.keel")
        self.assertRaisesRegex(
            BufferError, "without a copy", np.from_dlpack, constant(0), copy=False
        )
        self.assertRaises(BufferError, constant(0).__dlpack__, dl_device=(2, 0))

    def test_the_capsule_has_the_version_that_the_consumer_reads(self):
        result = keel.Context("cpu").load("constant.keel")(0)
        for version, name in (
            (None, ""),
            ((0, 8), ""),
            ((1, 0), "_versioned"),
            ((2, 1), "_versioned"),
        ):
            self.assertIn(f'"dltensor{name}"', repr(result.__dlpack__(max_version=version)))
        self.assertEqual(np.from_dlpack(OldProducer(result)).tolist(), [1, 2, 3])

    def test_producers_of_both_versions_serve(self):
        read_only = ints(1, 2)
        read_only.flags.writeable = False  # NumPy gives such an array only to DLPack 1.
        result = keel.load("gather.keel")(Producer(read_only), OldProducer(np.int64([1])))
        self.assertEqual(result.numpy().tolist(), [2])

    def test_pytorch_may_zero_a_captured_constant(self):
        torch = framework("torch")
        for context in contexts():
            constant = context.load("constant.keel")
            torch.from_dlpack(constant(0)).zero_()
            self.assertEqual(torch.from_dlpack(constant(0)).tolist(), [1, 2, 3], context.device)


class CtrlC(unittest.TestCase):
    """The loops never end by themselves."""

    def setUp(self):
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, before)

    def check_stops(self, loop):
        zeros = np.zeros(3, np.int64)
        self.assertEqual(loop(zeros, 300).numpy().tolist(), [300] * 3)
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            loop(zeros, 1 << 62).numpy()
        self.assertEqual(loop(zeros, 40).numpy().tolist(), [40] * 3)

    def test_a_loop_over_arrays_stops_and_the_context_goes_on(self):
        for context in contexts():
            for name in ("for_loop.keel", "while_loop.keel"):
                with self.subTest(device=context.device, program=name):
                    self.check_stops(context.load(name))

    def test_a_scalar_loop_stops_on_the_interpreter(self):
        self.check_stops(keel.Context("interpreter").load("scalar_loop.keel"))

    def test_a_long_kernel_holds_up_neither_the_interrupt_nor_the_exit(self):
        code = """if True:
            import os, signal, threading, keel, numpy
            loop = keel.load("scalar_loop.keel")
            loop(numpy.int64([0]), 1).numpy()
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            loop(numpy.int64([0]), 1 << 62).numpy()"""
        ended = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
        self.assertIn("KeyboardInterrupt", ended.stderr)
        self.assertEqual(ended.returncode, -signal.SIGINT)

    def test_sync_raises_the_errors_of_calls_before_and_after_a_loop_was_loaded(self):
        context = keel.Context("cpu")
        gather = context.load("gather.keel")
        gather(ints(1), np.int64([5]))
        context.load("for_loop.keel")
        self.assertRaises(keel.IndexError, context.sync)
        gather(ints(1), np.int64([5]))
        self.assertRaises(keel.IndexError, context.sync)


@unittest.skipUnless(keel.default_context().device.startswith("cuda"), "needs a CUDA GPU")
class OnCuda(unittest.TestCase):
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
        torch = framework("torch")
        self.check_stays_on_the_gpu(
            lambda x: torch.from_numpy(x).cuda(), torch.from_dlpack, lambda x: x.cpu().numpy()
        )

    def test_jax(self):
        jnp = framework("jax").numpy
        self.check_stays_on_the_gpu(jnp.asarray, jnp.from_dlpack, np.asarray)

    def test_cupy(self):
        cupy = framework("cupy")
        self.check_stays_on_the_gpu(cupy.asarray, cupy.from_dlpack, cupy.asnumpy)

    def test_keel_waits_for_a_tensor_that_is_still_being_computed(self):
        torch = framework("torch")
        gather = keel.load("gather.keel")
        xs = torch.zeros(4, dtype=torch.int32, device="cuda")
        at = torch.tensor([3], device="cuda")
        gather(xs, at).numpy()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)
            xs += 7
            self.assertEqual(torch.from_dlpack(gather(xs, at)).tolist(), [7])

    def test_an_argument_may_change_once_the_call_has_returned(self):
        torch = framework("torch")
        context = keel.Context("cuda")
        gather, slow = context.load("gather.keel"), context.load("scalar_loop.keel")
        xs = torch.full((4,), 7, dtype=torch.int32, device="cuda")
        at = torch.tensor([3], device="cuda")
        zeros = slow(np.int64([0]), 0)
        for _ in range(2):  # The first round loads the kernels.
            xs.fill_(7)
            slow(zeros, 20_000_000)
            result = gather(xs, at)
            xs.zero_()
            self.assertEqual(result.numpy().tolist(), [7])

    def test_a_result_may_be_dropped_while_any_stream_reads_it(self):
        torch = framework("torch")
        gather = keel.Context("cuda").load("gather.keel")
        at = torch.tensor([0], device="cuda")
        seven, eight = (torch.tensor([x], dtype=torch.int32, device="cuda") for x in (7, 8))
        side = torch.cuda.Stream()
        for _ in range(2):  # The first round loads the kernels.
            result = torch.from_dlpack(gather(seven, at))
            torch.cuda.synchronize()
            with torch.cuda.stream(side):
                torch.cuda._sleep(200_000_000)
                seen = result + 0
            del result
            gather(eight, at).numpy()
            torch.cuda.synchronize()
            self.assertEqual(seen.tolist(), [7])

    def test_a_named_stream_is_not_waited_for(self):
        torch = framework("torch")
        stream = torch.cuda.current_stream()
        gather = keel.Context("cuda", cuda_stream=stream.cuda_stream).load("gather.keel")
        xs = torch.tensor([7], dtype=torch.int32, device="cuda")
        at = torch.tensor([0], device="cuda")
        gather(xs, at).numpy()
        torch.cuda._sleep(2_000_000_000)
        result = gather(xs, at)
        self.assertFalse(stream.query())
        self.assertEqual(torch.from_dlpack(result).tolist(), [7])


if __name__ == "__main__":
    cases.main(check_hotspot)
