// A process that runs for long holds no more at its end than near its start.
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <ranges>

#include "support/checks.hpp"
#include "support/folder.hpp"
#include "support/intercepted.hpp"

namespace keel::test {
namespace {

class Meter final : public Interceptor {
 public:
  void count_bytes(int64_t bytes) override { held += bytes; }
  std::atomic<int64_t> held = 0;
};

/// A sanitizer's heap does not show here. Its leak check stands in.
struct Holdings {
  explicit Holdings(const Meter& meter) : on_device(meter.held) {}

  static int64_t entries_of(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }

  static int64_t executable_mappings() {
    const std::string maps = content_of("/proc/self/maps");
    return std::ranges::count_if(std::views::iota(std::size_t{0}, maps.size()),
                                 [&](std::size_t i) { return maps.compare(i, 4, "r-xp") == 0; });
  }

  int64_t on_device;
  int64_t on_heap = static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
  int64_t files = entries_of("/proc/self/fd"), threads = entries_of("/proc/self/task"),
          libraries = executable_mappings();
};

/// The first tenth of the rounds fill the caches. After that, to lose 16 bytes in each of 100,000 rounds, or 300 in
/// each of 1,000, is too much.
void check_flat(const Meter& meter, int rounds, const std::function<bool(int)>& is_right) {
  int wrong = 0;
  for (int k = 0; k < rounds / 10; ++k) wrong += is_right(k) ? 0 : 1;
  const Holdings early(meter);
  for (int k = rounds / 10; k < rounds; ++k) wrong += is_right(k) ? 0 : 1;
  const Holdings late(meter);
  CHECK(wrong == 0);
  CHECK(late.on_heap - early.on_heap < 256 << 10);
  CHECK(late.on_device <= early.on_device);
  CHECK(late.files <= early.files);
  CHECK(late.threads <= early.threads);
  CHECK(late.libraries <= early.libraries);
}

TEST_CASE("100,000 runs keep memory flat, with changing sizes and numbers, and failures", "[planned]") {
  const auto meter = std::make_shared<Meter>();
  const Context own = make_intercepted_context({.threads = 1}, meter);
  const auto divide = own.compile([](ArrayExpr<int64_t> xs, Expr<int64_t> k) { return xs / k; });
  Array<int64_t> latest{0};
  check_flat(*meter, 100'000, [&](int k) {
    if (k % 2 == 0) return (latest = own.run(iota(1 + k % 500) + k)).at(0) == k;
    if (k % 100 == 1) return message_of<ArithmeticError>([&] { divide(latest, 0).at(0); }) != nothing_thrown;
    return divide(latest, 1).size() == latest.size();  // Never read, so its record waits its turn.
  });
}

TEST_CASE("runs that fail and are never read keep memory flat too", "[planned]") {
  const auto meter = std::make_shared<Meter>();
  const Context own = make_intercepted_context({.threads = 1}, meter);
  const auto divide = own.compile([](ArrayExpr<int> xs) { return 1 / xs; });
  const Array<int> zero{0};
  check_flat(*meter, 20'000, [&](int /*k*/) { return divide(zero).size() == 1; });
  for (int k = 0; k < 64; ++k) CHECK_THROWS_AS(own.sync(), ArithmeticError);
}

TEST_CASE("the kernels of functions that are gone are unloaded, and those of others stay", "[planned]") {
  const Context own = make_context({.cxx_options = {"-O0"}});
  const Array<int> xs{1, 2};
  const auto times = [&](int k) { return own.compile([=](ArrayExpr<int> ys) { return ys * k; }); };
  const auto lasting = times(-1);
  const Array<int> unread = lasting(xs);
  const int64_t before = Holdings::executable_mappings();
  const auto results = values_of(40, [&](int64_t k) { return times(static_cast<int>(k) + 2)(xs); });
  CHECK(Holdings::executable_mappings() - before <= 17);
  for (std::size_t k = 0; k < results.size(); ++k) CHECK(results[k].at(1) == 2 * (static_cast<int>(k) + 2));
  CHECK(compare(lasting(unread), xs));
}

TEST_CASE("1,000 contexts keep memory flat, though an array and its copies outlive them", "[planned]") {
  const auto meter = std::make_shared<Meter>();
  const Array<int> lasting(std::vector(1000, 1));
  Array<int> latest = lasting;
  check_flat(*meter, 1000, [&](int k) {
    const Context own = make_intercepted_context({.threads = 1}, meter);
    latest = own.run(inclusive_scan(lasting / lasting, maximum{}) + latest);
    return latest.at(999) == k + 2;
  });
}

}  // namespace
}  // namespace keel::test
