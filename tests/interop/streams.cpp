// Keel's order with other CUDA streams, on the emulator, whose other streams are as slow as can be. ../cuda holds up
// real ones.
#include <bit>
#include <set>

#include "emulator/emulator.hpp"
#include "interop/block.hpp"

namespace keel::test {
namespace {

using emulator::finish_other_streams;
using emulator::queue_on_other_stream;

CudaStream side_stream() { return std::bit_cast<CudaStream>(std::uintptr_t{0x100}); }
bool is_emulator() { return context().device().backend == "emulator"; }

/// A context whose stream the user does not know, has given, or has asked for.
Context context_with_stream(int kind) {
  Context own = kind == 1 ? make_context({.cuda_stream = nullptr}) : make_context();
  if (kind == 2) cuda_stream(own);
  return own;
}

TEST_CASE("a call has finished with the caller's CUDA memory when it returns, unless the stream is named") {
  if (!is_emulator()) return;
  const int kind = GENERATE(0, 1, 2);
  const Context own = context_with_stream(kind);
  const Block block(Side::cuda, Ints{1, 2});
  const auto check_owner = [&](const std::function<void(const Memory<int>&)>& call) {
    const Owner owner = std::make_shared<int>();
    call(block.memory(owner));
    CHECK((owner.use_count() == 1) == (kind == 0));
  };
  check_owner([&](const auto& memory) { own.run(wrap(own, memory) * 2); });
  check_owner([&](const auto& memory) { own.run_into(memory, fill(2, 1)); });
  check_owner([&](const auto& memory) { own.run_into(memory, Array<int>{1, 2}); });
  check_owner([&](const auto& memory) {
    CHECK_THROWS_AS(own.run_into(host_memory(block.data(), 0), wrap(own, memory) * 2), ShapeError);
  });
}

TEST_CASE("a call starts after the default stream's work on the caller's memory") {
  if (!is_emulator()) return;
  const Context own = make_context();
  const Block block(Side::cuda, Ints{0});
  const auto write_later = [&](int x) { queue_on_other_stream(nullptr, [&block, x] { *block.data() = x; }); };
  const Array<int> xs = wrap(own, block.memory());
  write_later(1);
  CHECK(own.run(xs * 2).at(0) == 2);
  write_later(2);
  CHECK(xs.at(0) == 2);
  write_later(3);
  own.run_into(block.memory(), fill(1, 4));
  finish_other_streams();
  CHECK(block.read() == Ints{4});
}

TEST_CASE("Keel sees what any stream has written to an export") {
  if (!is_emulator()) return;
  const Context own = make_context();
  const Array<int> xs = own.run(fill(1, 0));
  const auto tensor = take(to_dlpack(xs, nullptr));
  const auto write_later = [&](int x) {
    queue_on_other_stream(side_stream(), [tensor, x] { *static_cast<int*>(tensor->dl_tensor.data) = x; });
  };
  write_later(1);
  CHECK(own.run(xs * 2).at(0) == 2);
  write_later(2);
  CHECK(xs.at(0) == 2);
  write_later(3);
  CHECK(*static_cast<int*>(take(to_dlpack_versioned(xs, {.copy = DlpackCopy::always}))->dl_tensor.data) == 3);
  finish_other_streams();
}

TEST_CASE("memory that was handed out is neither reused nor freed while another stream may read it") {
  if (!is_emulator()) return;
  std::optional own = context_with_stream(GENERATE(0, 1));
  int seen = 0;
  {
    const Array<int> xs = own->run(fill(100, 7));
    const int* const elements = GENERATE(false, true)
                                    ? cuda_pointer(xs)
                                    : static_cast<int*>(take(to_dlpack(xs, side_stream()))->dl_tensor.data);
    queue_on_other_stream(side_stream(), [&seen, elements] { seen = *elements; });
  }
  own->run(fill(100, 8));
  own->sync();
  CHECK(seen == 0);  // Runs that share nothing have not waited for the other stream.
  GENERATE(false, true) ? own->clear_caches() : own.reset();
  CHECK(seen == 7);
  finish_other_streams();
}

TEST_CASE("a tensor that outlives its context is freed only after other streams' work") {
  if (!is_emulator()) return;
  int seen = 0;
  auto tensor = take(to_dlpack(context_with_stream(GENERATE(0, 1)).run(fill(100, 7)), nullptr));
  queue_on_other_stream(side_stream(), [&seen, data = tensor->dl_tensor.data] { seen = *static_cast<int*>(data); });
  tensor.reset();
  CHECK(seen == 7);
  finish_other_streams();
}

TEST_CASE("memory that was handed to the named stream is reused at once") {
  if (!is_direct(Side::cuda)) return;
  const Context own = make_context({.cuda_stream = nullptr});
  const auto legacy = std::bit_cast<CudaStream>(std::uintptr_t{1});
  const auto address = [&](CudaStream stream) {
    return take(to_dlpack(own.run(fill(100, 7)), stream))->dl_tensor.data;
  };
  CHECK(std::set{address(nullptr), address(legacy), address(nullptr)}.size() == 1);
}

TEST_CASE("memory that was handed out comes back, within the memory limit") {
  if (!is_direct(Side::cuda)) return;
  const Context own = make_context({.memory_limit = GENERATE(0, 4096)});
  const auto f = own.compile([](Expr<int> x) { return fill(1024, x); });
  std::set<const int*> addresses;
  for (int round = 0; round < 300; ++round) {
    const Array<int> xs = f(round);
    addresses.insert(cuda_pointer(xs));
  }
  CHECK(addresses.size() < 100);
}

}  // namespace
}  // namespace keel::test
