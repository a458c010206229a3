// DLPack tensors in both directions, and pointers to Keel's arrays.
#include "interop/block.hpp"

namespace keel::test {
namespace {

/// Another library's 2 x 3 tensor of `int`, which counts the calls of its deleter.
struct Offered {
  explicit Offered(Side side = Side::host) : block(side, Ints{0, 1, 2, 3, 4, 5, 6}) {
    managed.dl_tensor = {
        block.data(), {side == Side::host ? kDLCPU : kDLCUDA, 0}, 2, {kDLInt, 32, 1}, shape.data(), nullptr,
        sizeof(int)};
    managed.manager_ctx = &deletions;
    managed.deleter = [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); };
  }

  Block<int> block;
  Shape<2> shape{2, 3};
  DLManagedTensor managed{};
  int deletions = 0;
};

/// The same in the form of DLPack 1.
struct OfferedVersioned : Offered {
  OfferedVersioned(Side side, std::uint64_t flags)
      : Offered(side),
        versioned{
            {1, 3}, &deletions, [](auto* self) { ++*static_cast<int*>(self->manager_ctx); }, flags, managed.dl_tensor} {
  }

  DLManagedTensorVersioned versioned;
};

// As the standard numbers them.
constexpr std::uint64_t read_only = 1, is_copied = 2;

TEST_CASE("an imported tensor is read where it lies, and deleted once, after its last use") {
  Offered offered(GENERATE(from_range(sides())));
  {
    const Array<int, 2> xs = from_dlpack<int, 2>(context(), &offered.managed);
    CHECK(context().run(xs * 2).to_vector() == Ints{2, 4, 6, 8, 10, 12});
    CHECK(take(to_dlpack(xs))->dl_tensor.data == offered.block.data() + 1);
    context().sync();
    CHECK(offered.deletions == 0);
  }
  context().sync();
  CHECK(offered.deletions == 1);
}

TEST_CASE("a tensor can be the place for a result") {
  Offered offered(GENERATE(from_range(sides())));
  context().run_into(dlpack_memory<int, 2>(&offered.managed), fill({2, 3}, 9));
  context().sync();
  CHECK(offered.block.read() == Ints{0, 9, 9, 9, 9, 9, 9});
  CHECK(offered.deletions == 1);
}

TEST_CASE("a versioned tensor of any minor version is read, written and handed on where it lies") {
  OfferedVersioned offered(GENERATE(from_range(sides())), is_copied);
  context().run_into(dlpack_memory<int, 2>(&offered.versioned), fill({2, 3}, 9));
  {
    const Array<int, 2> xs = from_dlpack<int, 2>(context(), &offered.versioned);
    CHECK(xs.to_vector() == Ints(6, 9));
    const auto tensor = take(to_dlpack_versioned(xs));
    CHECK(tensor->version.major == 1);
    CHECK(tensor->flags == 0);
    CHECK(tensor->dl_tensor.data == offered.block.data() + 1);
  }
  context().sync();
  CHECK(offered.deletions == 2);
}

TEST_CASE("a tensor of another major version is refused, and still deleted") {
  OfferedVersioned offered(Side::host, 0);
  offered.versioned.version = {2, 0};
  CHECK_THAT(message_of<UsageError>([&] { from_dlpack<int, 2>(&offered.versioned); }), contains("version is 2.0"));
  CHECK(offered.deletions == 1);
}

TEST_CASE("a read-only tensor is no place for a result") {
  OfferedVersioned offered(GENERATE(from_range(sides())), read_only);
  const auto place = dlpack_memory<int, 2>(&offered.versioned);
  CHECK_THAT(message_of<UsageError>([&] { context().run_into(place, fill({2, 3}, 9)); }), contains("read-only"));
  CHECK(offered.block.read() == Ints{0, 1, 2, 3, 4, 5, 6});
}

TEST_CASE("read-only memory is exported with that flag, and as a copy where there are no flags") {
  OfferedVersioned offered(GENERATE(from_range(sides())), read_only);
  const Array<int, 2> xs = from_dlpack<int, 2>(context(), &offered.versioned);
  const auto flagged = take(to_dlpack_versioned(xs));
  CHECK(flagged->flags == read_only);
  CHECK(flagged->dl_tensor.data == offered.block.data() + 1);
  CHECK(take(to_dlpack_versioned(xs, {.copy = DlpackCopy::always}))->flags == is_copied);
  overwrite(take(to_dlpack(xs))->dl_tensor, 0);
  CHECK(xs.to_vector() == Ints{1, 2, 3, 4, 5, 6});

  const int constant = 1;
  CHECK(take(to_dlpack_versioned(wrap(host_memory(&constant, 1))))->flags == read_only);
}

TEST_CASE("an export can insist on a copy, forbid one, or go to the host") {
  const Array<int> xs = context().run(Array<int>{1, 2} * 2);
  const auto copy = take(to_dlpack_versioned(xs, {.copy = DlpackCopy::always}));
  CHECK(copy->flags == is_copied);
  overwrite(copy->dl_tensor, 0);
  CHECK(xs.to_vector() == Ints{2, 4});

  const auto forbidden = [&](bool on_host) {
    return message_of<UsageError>(
        [&] { take(to_dlpack_versioned(xs, {.copy = DlpackCopy::never, .on_host = on_host})); });
  };
  {
    const ArrayExpr<int> holder = xs + 1;
    CHECK_THAT(forbidden(false), contains("without a copy"));
  }
  const bool is_in_opencl = context().device().backend == "opencl";
  CHECK((forbidden(false) != nothing_thrown) == is_in_opencl);
  CHECK((forbidden(true) != nothing_thrown) == (is_in_opencl || is_direct(Side::cuda)));

  const auto on_host = take(to_dlpack_versioned(xs, {.on_host = true}));
  REQUIRE(on_host->dl_tensor.device.device_type == kDLCPU);
  CHECK(static_cast<const int*>(on_host->dl_tensor.data)[1] == 4);
}

TEST_CASE("strides that are never stepped along may be anything, and a deleter may be absent") {
  Offered offered;
  Shape<2> strides{77, 1};
  offered.managed.dl_tensor.strides = strides.data();
  offered.managed.deleter = nullptr;
  offered.shape = {1, 3};
  CHECK(from_dlpack<int, 2>(&offered.managed).to_vector() == Ints{1, 2, 3});
  offered.shape = {2, 0};
  CHECK(from_dlpack<int, 2>(&offered.managed).shape() == Shape<2>{2, 0});
}

TEST_CASE("a tensor that does not fit is refused by name, and still deleted") {
  const auto refusal = [](const std::function<void(DLTensor&)>& change) {
    Offered offered;
    change(offered.managed.dl_tensor);
    std::string message = message_of<UsageError>([&] { from_dlpack<int, 2>(&offered.managed); });
    CHECK_THAT(message, contains(place(__FILE__, __LINE__ - 1)));
    CHECK(offered.deletions == 1);
    return message;
  };
  Shape<2> by_columns{1, 2};
  CHECK_THAT(refusal([&](DLTensor& t) { t.strides = by_columns.data(); }), contains("strides are [1, 2]"));
  CHECK_THAT(refusal([](DLTensor& t) { t.dtype.code = kDLFloat; }), contains("dtype is float32, and int32 was"));
  CHECK_THAT(refusal([](DLTensor& t) { t.dtype = {kDLComplex, 64, 1}; }), contains("dtype is complex64"));
  CHECK_THAT(refusal([](DLTensor& t) { t.dtype.lanes = 4; }), contains("dtype is int32x4"));
  CHECK_THAT(refusal([](DLTensor& t) { t.dtype.code = 99; }), contains("dtype is code 99"));
  CHECK_THAT(refusal([](DLTensor& t) { t.ndim = 1; }), contains("rank is 1, and 2 was"));
  CHECK_THAT(refusal([](DLTensor& t) { t.ndim = -1; }), contains("rank is -1"));
  CHECK_THAT(refusal([](DLTensor& t) { t.device.device_type = kDLOpenCL; }), contains("device type is 4"));
  CHECK_THAT(refusal([](DLTensor& t) { t.byte_offset = 1; }), contains("not aligned"));
  CHECK_THAT(refusal([](DLTensor& t) { t.data = nullptr; }), contains("null pointer"));
  CHECK_THROWS_AS(from_dlpack<int>(nullptr), UsageError);
}

template <class T>
void check_dtype(int code, int bits) {
  DLManagedTensor* const tensor = to_dlpack(Array<T>(std::vector<T>(2, static_cast<T>(1.0F))));
  const DLDataType dtype = tensor->dl_tensor.dtype;
  CHECK(Ints{dtype.code, dtype.bits, dtype.lanes} == Ints{code, bits, 1});
  CHECK(static_cast<float>(from_dlpack<T>(tensor).at(1)) == 1);
}

TEST_CASE("element types have DLPack's codes") {
  check_dtype<bool>(6, 8);
  check_dtype<int8_t>(kDLInt, 8);
  check_dtype<uint64_t>(kDLUInt, 64);
  check_dtype<half>(kDLFloat, 16);
  check_dtype<bfloat16>(kDLBfloat, 16);
  check_dtype<double>(kDLFloat, 64);
}

TEST_CASE("an exported tensor describes the result, and outlives its array and context") {
  DLManagedTensor* const tensor = to_dlpack(make_context().run(reshape(iota(6), {2, 3}) * 2));
  const DLTensor& exported = tensor->dl_tensor;
  CHECK(exported.device.device_type == (is_direct(Side::cuda) ? kDLCUDA : kDLCPU));
  REQUIRE(exported.ndim == 2);
  CHECK(Shape<2>{exported.shape[0], exported.shape[1]} == Shape<2>{2, 3});
  CHECK(Shape<2>{exported.strides[0], exported.strides[1]} == Shape<2>{3, 1});
  CHECK(from_dlpack<int64_t, 2>(context(), tensor).to_vector() == std::vector<int64_t>{0, 2, 4, 6, 8, 10});
}

TEST_CASE("an exported tensor keeps its memory out of the pool until it is deleted") {
  const Context own = make_context();
  if (own.device().backend == "interpreter" || own.device().backend == "opencl") return;
  auto tensor = take(to_dlpack(own.run(iota(1000))));
  CHECK(own.stats().bytes_in_use >= 8000);
  tensor.reset();
  CHECK(own.stats().bytes_in_use == 0);
}

TEST_CASE("a result's CUDA pointer shows its elements") {
  if (!is_direct(Side::cuda)) return;
  const Array<int> xs = context().run(Array<int>{1, 2, 3} * 2);
  CHECK(wrap(context(), cuda_memory(cuda_pointer(xs) + 1, 2)).to_vector() == Ints{4, 6});
}

TEST_CASE("no pointer to a failed result is handed out") {
  const auto failed = [] { return context().run(6 / Array<int>{3, 0}); };
  CHECK_THROWS_AS(take(to_dlpack(failed())), ArithmeticError);
  if (!is_direct(Side::cuda)) return;
  const Array<int> xs = failed();
  CHECK_THROWS_AS(cuda_pointer(xs, cuda_stream(context())), ArithmeticError);
}

}  // namespace
}  // namespace keel::test
