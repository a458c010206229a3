// Streams, events and kinds of pointer on a real GPU. Cases tagged [gate] need launches that do not block.
#include <algorithm>
#include <thread>

#include "api/session.hpp"
#include "cuda/caller.hpp"
#include "support/dlpack.hpp"

namespace keel::test {
namespace {

using Ints = std::vector<int>;
constexpr std::size_t n = 1000;

/// It has run once, so its kernel is loaded and the pool has a block for its result.
auto warm_doubler(const Context& own, const int* input) {
  auto doubler = own.compile([](ArrayExpr<int> xs) { return xs * 2; });
  doubler(wrap(own, cuda_memory(input, n)));
  own.sync();
  return doubler;
}

/// Unlike `cuda_stream`, it does not name the stream.
CUstream unnamed_stream(const Context& own) { return detail::session_of(own)->pool()->device().sharing()->stream(); }

TEST_CASE("an argument may change, and a place is filled, as soon as the call has returned", "[gate]") {
  const Caller caller;
  const auto in = on_device(n, 4), zeros = on_device(n, 0), out = on_device(n, 0);
  const Context own = make_context();
  const auto doubler = warm_doubler(own, zeros.get());
  copy_on(caller.stream(), out.get(), zeros.get(), n);  // The driver may load a kernel for its first copy.
  must(driver().cuStreamSynchronize(caller.stream()));

  Gate gate(unnamed_stream(own), Gate::soon);
  if (GENERATE(false, true)) {
    const Array<int> result = doubler(wrap(own, cuda_memory(in.get(), n)));
    copy_on(caller.stream(), in.get(), zeros.get(), n);
    must(driver().cuStreamSynchronize(caller.stream()));
    CHECK(result.to_vector() == Ints(n, 8));
  } else {
    own.run_into(cuda_memory(out.get(), n), doubler(wrap(own, cuda_memory(in.get(), n))));
    Gate again(unnamed_stream(own), Gate::soon);
    doubler.run_into(cuda_memory(out.get(), n), wrap(own, cuda_memory(out.get(), n)));
    CHECK(read_on(caller.stream(), out.get(), n) == Ints(n, 16));
  }
}

TEST_CASE("a call follows the default stream's work on its argument", "[gate]") {
  const Caller caller;
  const auto in = on_device(n, 0), fives = on_device(n, 5), spare = on_device(n, 0);
  const Context own = make_context();
  const auto doubler = warm_doubler(own, in.get());
  copy_on(nullptr, spare.get(), fives.get(), n);  // The driver may load a kernel for its first copy.

  const Gate gate(nullptr, Gate::soon);
  copy_on(nullptr, in.get(), fives.get(), n);
  CHECK(doubler(wrap(own, cuda_memory(in.get(), n))).to_vector() == Ints(n, 10));
}

TEST_CASE("a result that is dropped while another stream reads it is not reused", "[gate]") {
  const Caller told, reader;
  const auto out = on_device(n, 0), zeros = on_device(n, 0);
  const Context own = make_context({.memory_limit = 4096});  // It has room for one result.
  const auto filler = own.compile([](Expr<int> x) { return fill(n, x); });
  copy_on(reader.stream(), out.get(), zeros.get(), n);  // The driver may load a kernel for its first copy.
  std::optional result = filler(7);
  DLManagedTensor* const tensor = GENERATE(false, true) ? to_dlpack(*result, told.stream()) : nullptr;
  const int* const elements = tensor != nullptr ? static_cast<int*>(tensor->dl_tensor.data) : cuda_pointer(*result);
  own.sync();

  Gate gate(reader.stream(), Gate::soon);
  copy_on(reader.stream(), out.get(), elements, n);
  result.reset();
  if (tensor != nullptr) tensor->deleter(tensor);
  CHECK(filler(8).at(0) == 8);
  gate.open();
  CHECK(read_on(reader.stream(), out.get(), n) == Ints(n, 7));
}

TEST_CASE("neither dropping a result nor a run that shares nothing waits for other streams", "[gate]") {
  const Caller reader;
  const Context own = make_context();
  const auto filler = own.compile([](Expr<int> x) { return fill(n, x); });
  std::optional result = filler(7);
  filler(0);  // The pool has a second block.
  cuda_pointer(*result);

  Gate gate(reader.stream());
  result.reset();
  for (int round = 0; round < 100; ++round) filler(round);
  own.sync();
  CHECK(gate.open());
}

TEST_CASE("Keel sees what another stream has written to an export", "[gate]") {
  const Caller writer;
  const auto fives = on_device(n, 5), spare = on_device(n, 0);
  const Context own = make_context();
  const Array<int> xs = own.run(fill(n, 0));
  const auto doubler = warm_doubler(own, fives.get());
  copy_on(writer.stream(), spare.get(), fives.get(), n);  // The driver may load a kernel for its first copy.
  DLManagedTensor* const tensor = to_dlpack(xs);

  const Gate gate(writer.stream(), Gate::soon);
  copy_on(writer.stream(), static_cast<int*>(tensor->dl_tensor.data), fives.get(), n);
  tensor->deleter(tensor);
  CHECK((GENERATE(false, true) ? doubler(xs).at(0) / 2 : xs.at(0)) == 5);
}

TEST_CASE("reclaiming memory that was handed out does not spoil another thread's recorded loop") {
  const Context sharing = make_context({.memory_limit = 4096});
  const auto filler = sharing.compile([](Expr<int> x) { return fill(n, x); });
  const auto looper = make_context({.strategies = {{"graphs", "on"}}}).compile([](ArrayExpr<int> xs) {
    return for_loop(0, 20, xs, [](auto, const auto& state) { return reverse(state) + 1; });
  });
  auto loops = std::async(std::launch::async, [&] {
    int total = 0;
    for (int round = 0; round < 300; ++round) total += looper(Array<int>{0, 0}).at(0);
    return total;
  });
  while (loops.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    const Array<int> result = filler(1);
    cuda_pointer(result);
  }
  CHECK(loops.get() == 300 * 20);
}

TEST_CASE("a context works on the caller's stream, between the caller's work and without waiting", "[gate]") {
  const Caller caller;
  const bool on_default_stream = GENERATE(false, true);
  CudaStream stream = on_default_stream ? nullptr : caller.stream();
  const auto fives = on_device(n, 5), in = on_device(n, 0), out = on_device(n, 0), last = on_device(n, 0);
  const Context own = make_context({.cuda_stream = stream});
  CHECK(cuda_stream(own) == stream);
  const auto doubler = warm_doubler(own, in.get());
  copy_on(stream, last.get(), out.get(), n);  // The driver may load a kernel for its first copy.

  Gate gate(stream);
  copy_on(stream, in.get(), fives.get(), n);
  doubler.run_into(cuda_memory(out.get(), n, out), wrap(own, cuda_memory(in.get(), n, in)));
  copy_on(stream, last.get(), out.get(), n);
  CHECK(gate.open());
  CHECK(read_on(stream, last.get(), n) == Ints(n, 10));
}

TEST_CASE("owners are held while the GPU has work for their memory", "[gate]") {
  const Caller caller;
  const auto in = on_device(n, 1), out = on_device(n, 0);
  const Context own = make_context();
  const auto doubler = warm_doubler(own, in.get());

  Gate gate(cuda_stream(own));
  for (int round = 0; round < 2; ++round)
    doubler.run_into(cuda_memory(out.get(), n, out), wrap(own, cuda_memory(in.get(), n, in)));
  CHECK(in.use_count() == 3);
  CHECK(out.use_count() == 3);
  CHECK(gate.open());

  doubler(wrap(own, cuda_memory(in.get(), n)));  // Any later run lets go of them.
  CHECK(in.use_count() == 1);
  CHECK(out.use_count() == 1);
  own.sync();
}

TEST_CASE("a pointer for another stream makes that stream wait, and not the host", "[gate]") {
  const Caller caller;
  const auto zeros = on_device(n, 0), in = on_device(n, 4), out = on_device(n, 0);
  const Context own = make_context();
  const auto doubler = warm_doubler(own, zeros.get());
  copy_on(caller.stream(), out.get(), zeros.get(), n);  // The driver may load a kernel for its first copy.

  Gate gate(cuda_stream(own));
  const Array<int> result = doubler(wrap(own, cuda_memory(in.get(), n)));
  copy_on(caller.stream(), out.get(), cuda_pointer(result, caller.stream()), n);
  CHECK(driver().cuStreamQuery(caller.stream()) == CUDA_ERROR_NOT_READY);
  CHECK(gate.open());
  CHECK(read_on(caller.stream(), out.get(), n) == Ints(n, 8));
}

TEST_CASE("a pointer for no stream in particular is ready at once") {
  const Context own = make_context();
  const auto slow = [](auto i) { return for_loop(0, 1 << 20, i, [](auto k, auto x) { return x * 3 + k; }); };
  const Array<int64_t> result = own.run(generate(n, slow));
  CHECK(cuda_pointer(result) != nullptr);
  CHECK(driver().cuStreamQuery(cuda_stream(own)) == CUDA_SUCCESS);
}

TEST_CASE("arrays outlive the caller's stream") {
  const Array<int> result = [] {
    const Caller caller;
    return make_context({.cuda_stream = caller.stream()}).run(fill(n, 3));
  }();
  CHECK(result.to_vector() == Ints(n, 3));
  CHECK(wrap(context(), cuda_memory(cuda_pointer(result), n)).at(7) == 3);
}

TEST_CASE("pinned host memory is free for other use when a run returns") {
  const Caller caller;
  constexpr std::size_t large = 1 << 24;
  const auto memory = pinned(large);
  std::fill_n(memory.get(), large, 1);
  const auto doubler = context().compile([](ArrayExpr<int> xs) { return xs * 2; });
  for (int round = 0; round < 2; ++round) {  // The first compiles, which gives the copy time.
    memory.get()[large - 1] = 1;
    const Array<int> result = doubler(wrap(host_memory(memory.get(), large)));
    memory.get()[large - 1] = 9;
    CHECK(result.at(large - 1) == 2);
  }
}

TEST_CASE("managed memory is CUDA memory") {
  const Caller caller;
  const auto memory = managed(2 * n);
  std::fill_n(memory.get(), 2 * n, 21);
  context().run_into(cuda_memory(memory.get() + n, n), wrap(context(), cuda_memory(memory.get(), n)) * 2);
  context().sync();
  CHECK(Ints(memory.get() + n, memory.get() + 2 * n) == Ints(n, 42));
}

TEST_CASE("a pointer that is not the GPU's is refused, with the reason") {
  const Caller caller;
  const auto refusal = [](const int* pointer, int64_t size) {
    return message_of<UsageError>([&] { wrap(context(), cuda_memory(pointer, size)); });
  };
  Ints on_host(n);
  CHECK_THAT(refusal(on_host.data(), n), contains("not on a GPU"));
  CHECK_THAT(refusal(pinned(n).get(), n), contains("not on a GPU"));
  CHECK_THAT(refusal(on_device(n, 0).get(), int64_t{1} << 38), contains("allocation ends before"));
  CHECK_THAT(message_of<UsageError>([&] { context().run_into(cuda_memory(on_host.data(), n), fill(n, 1)); }),
             contains("not on a GPU"));
  check_context_works();
}

TEST_CASE("another GPU's memory and streams are refused") {
  const Caller caller;
  for (const DeviceInfo& device : devices()) {
    if (device.backend != "cuda" || device.id == context().device().id) continue;
    const auto memory = on_device(n, 0);
    CHECK_THAT(message_of<UsageError>([&] { wrap(make_context({.device = device.id}), cuda_memory(memory.get(), n)); }),
               contains("they are on " + context().device().id));
    CHECK_THAT(message_of<UsageError>([&] { make_context({.device = device.id, .cuda_stream = caller.stream()}); }),
               contains("not a stream of the primary context"));
  }
}

TEST_CASE("the per-thread stream is refused") {
  CHECK_THAT(message_of<UsageError>([] { make_context({.cuda_stream = CU_STREAM_PER_THREAD}); }),
             contains("per-thread"));
}

}  // namespace
}  // namespace keel::test
