// Arrays over the caller's memory.
#include <sys/mman.h>

#include <algorithm>
#include <sstream>

#include "interop/block.hpp"

namespace keel::test {
namespace {

TEST_CASE("wrapped memory is an ordinary array") {
  const Block block(GENERATE(from_range(sides())), Ints{1, 2, 3, 4, 5, 6});
  const Array<int, 2> xs = wrap(context(), block.memory(Shape<2>{2, 3}));
  CHECK(xs.shape() == Shape<2>{2, 3});
  CHECK(xs.at(1, 0) == 4);
  CHECK(context().run(transpose(xs)).to_vector() == Ints{1, 4, 2, 5, 3, 6});
}

TEST_CASE("a shape is a braced list of any integers, a Shape or a bare extent") {
  const std::vector<double> values{1, 2, 3, 4};
  CHECK(wrap(host_memory(values.data(), {values.size() / 2, 2})).shape() == Shape<2>{2, 2});
  CHECK(wrap(host_memory(values.data(), {3})).shape() == Shape<1>{3});
  CHECK(wrap(host_memory(values.data(), values.size())).to_vector() == values);
  CHECK(wrap(host_memory(values.data() + 1, Shape<0>{})).at() == 2);
}

TEST_CASE("memory that the device can use takes none of the device's") {
  const Side side = GENERATE(from_range(sides()));
  if (!is_direct(side)) return;
  const Context own = make_context();
  const Block block(side, Ints(1 << 17, 3));
  CHECK(own.run(sum(wrap(own, block.memory()))) == 3 << 17);
  CHECK(own.stats().peak_bytes < 4 << 17);
}

TEST_CASE("each run and read sees what the caller's memory holds then") {
  const Block block(GENERATE(from_range(sides())), Ints{0, 0, 0});
  const Array<int> xs = wrap(context(), block.memory());
  const auto captures = context().compile([&](Expr<int> k) { return xs * k; });
  const Context other = make_context();
  const Context interpreter(Config{.device = "interpreter"});
  for (const int x : {1, 2}) {
    block.write({x, x, x});
    CHECK(xs.at(1) == x);
    CHECK(xs.to_vector() == Ints(3, x));
    std::ostringstream text;
    text << xs;
    CHECK(text.str() == (x == 1 ? "[1, 1, 1]" : "[2, 2, 2]"));
    CHECK(captures(10).to_vector() == Ints(3, 10 * x));
    for (const Context& reader : {context(), other, interpreter})
      CHECK(reader.run(xs + 1).to_vector() == Ints(3, x + 1));
  }
}

TEST_CASE("a result does not change with the caller's memory, even if it is just that input") {
  const Block block(GENERATE(from_range(sides())), Ints{1, 2});
  const Array<int> xs = wrap(context(), block.memory());
  const auto looped = for_loop(0, 0, xs, [](auto, auto state) { return state + 1; });
  const auto [same, reshaped, unlooped] = context().run(xs, reshape(xs, {2, 1}), looped);
  block.write({8, 9});
  CHECK(same.to_vector() == Ints{1, 2});
  CHECK(reshaped.to_vector() == Ints{1, 2});
  CHECK(unlooped.to_vector() == Ints{1, 2});
}

TEST_CASE("a scatter never updates the caller's memory in place") {
  const Block block(GENERATE(from_range(sides())), Ints{1, 2, 3});
  const auto bump = [](auto xs) { return scatter(xs, Array<int>{1}, Array<int>{10}, std::plus<>{}); };
  const auto once = context().compile([&](ArrayExpr<int> xs) { return bump(xs); });
  const auto twice = context().compile(
      [&](ArrayExpr<int> xs) { return for_loop(0, 2, xs, [&](auto, auto state) { return bump(state); }); });
  CHECK(once(wrap(context(), block.memory())).to_vector() == Ints{1, 12, 3});
  CHECK(twice(wrap(context(), block.memory())).to_vector() == Ints{1, 22, 3});
  CHECK(block.read() == Ints{1, 2, 3});
}

TEST_CASE("kernels read nothing beyond the ends of the caller's memory") {
  // The emulator's kernels run on the host, so pages that nothing may touch catch those of CUDA too.
  const bool as_cuda = context().device().backend == "emulator";
  constexpr std::size_t page = 1 << 16;
  const std::shared_ptr<char> pages(
      static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      [](char* start) { munmap(start, 3 * page); });
  REQUIRE(mprotect(pages.get() + page, page, PROT_READ | PROT_WRITE) == 0);
  int* const ones = reinterpret_cast<int*>(pages.get() + page);
  constexpr int capacity = page / sizeof(int);
  std::fill_n(ones, capacity, 1);
  REQUIRE(mprotect(ones, page, PROT_READ) == 0);

  const auto totals = context().compile([](ArrayExpr<int> xs) {
    const auto near = stencil(xs, Boundary::clamp, [](auto at) { return at(-1) + at(1); });
    return std::tuple{near, inclusive_scan(xs, std::plus<>{}), sum(xs)};
  });
  for (const int n : {1, 7, 1029}) {
    for (const int* const start : {ones, ones + capacity - n}) {
      const auto [near, running, total] =
          totals(wrap(context(), as_cuda ? cuda_memory(start, n) : host_memory(start, n)));
      CHECK(near.to_vector() == Ints(n, 2));
      CHECK(running.at(n - 1) == n);
      CHECK(total == n);
    }
  }
}

TEST_CASE("an owner is kept while an array needs it, and released once the device is done") {
  const Block block(GENERATE(from_range(sides())), Ints{1, 2});
  std::weak_ptr<const void> watched;
  Array<int> result;
  {
    Owner owner = std::make_shared<int>();
    watched = owner;
    const ArrayExpr<int> doubled = wrap(context(), block.memory(std::exchange(owner, nullptr))) * 2;
    context().sync();
    CHECK_FALSE(watched.expired());
    result = context().run(doubled);
  }
  context().sync();
  CHECK(watched.expired());
  CHECK(result.to_vector() == Ints{2, 4});
}

TEST_CASE("an owner is kept while the GPU may be at work, and at most as long as the context") {
  if (context().device().backend != "emulator") return;  // tests/cuda holds up a real one.
  const Block block(Side::cuda, Ints{1, 2});
  Owner owner = std::make_shared<int>();
  const std::weak_ptr<const void> watched = owner;
  Array<int> result;
  {
    const Context own = make_context({.cuda_stream = nullptr});
    result = own.run(wrap(own, block.memory(std::exchange(owner, nullptr))) * 2);
    own.run(result * 2);
    CHECK_FALSE(watched.expired());
  }
  CHECK(watched.expired());
}

TEST_CASE("memory that cannot hold an array is refused, with the caller's line") {
  alignas(8) const std::array<char, 16> bytes{};
  const int* const null = nullptr;
  const auto* const odd = reinterpret_cast<const int*>(bytes.data() + 2);
  CHECK_FAILS_HERE(ShapeError, wrap(host_memory(bytes.data(), {2, -1})));
  CHECK_FAILS_HERE(OutOfMemory, wrap(host_memory(bytes.data(), {int64_t{1} << 40, int64_t{1} << 40})));
  CHECK_THAT(message_of<UsageError>([&] { host_memory(null, 3); }), contains("null pointer"));
  CHECK_THAT(message_of<UsageError>([&] { cuda_memory(odd, 2); }), contains("not aligned"));
  CHECK(context().run(sum(wrap(host_memory(null, 0)))) == 0);
}

TEST_CASE("a context that is not on CUDA refuses CUDA's memory and streams") {
  const Context interpreter(Config{.device = "interpreter"});
  const Context& other = is_direct(Side::cuda) ? interpreter : context();
  const std::string needs = "needs a context on a cuda device, and this one is on " + other.device().id;
  int x = 0;
  const Array<int> xs = other.run(Array<int>{1} + 1);
  CHECK_THAT(message_of<UsageError>([&] { wrap(other, cuda_memory(&x, 1)); }), contains(needs));
  CHECK_THAT(message_of<UsageError>([&] { other.run_into(cuda_memory(&x, 1), xs); }), contains(needs));
  CHECK_THAT(message_of<UsageError>([&] { cuda_stream(other); }), contains(needs));
  CHECK_THAT(message_of<UsageError>([&] { cuda_pointer(xs); }), contains("not on a CUDA GPU"));
  CHECK_THAT(message_of<UsageError>([&] { make_context({.device = other.device().id, .cuda_stream = nullptr}); }),
             contains("Config::cuda_stream is set"));
}

}  // namespace
}  // namespace keel::test
