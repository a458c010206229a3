// Random numbers: Philox's published answers, and what the arrays promise.
#include "support/checks.hpp"

namespace keel::test {
namespace {

// The known answers for philox4x32-10 that its authors publish with Random123.
TEST_CASE("Philox gives its published answers", "[random]") {
  using Given = std::array<uint32_t, 6>;
  const Array<Given> given{{0, 0, 0, 0, 0, 0},
                           {~0U, ~0U, ~0U, ~0U, ~0U, ~0U},
                           {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0}};
  const detail::Fields words = detail::fields_of(given);
  CHECK(gives(detail::make_array_expr<std::array<uint32_t, 4>, 1>(detail::philox(words.first(4), words.last(2), {})),
              {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
               {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
               {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}));
  CHECK(gives(random_bits(0, 0), 0xe169c58d'6627e8d5));
}

TEST_CASE("every bit of the seed and of the counter matters", "[random]") {
  const auto bits = uint64_t{1} << cast<uint64_t>(iota(64));
  const auto by_seed = map(bits, [](auto seed) { return random_bits(seed, 0); });
  CHECK(gives(unique(sort(concatenate(random_bits(0, bits), by_seed))).size(), 128));
  CHECK(gives(random_bits(-1, 5) == random_bits(UINT64_MAX, 5), true));
}

TEST_CASE("a random element depends on the seed and its position alone", "[random]") {
  const auto f = context().compile([](Expr<int64_t> n, Expr<int> seed) { return random_uniform<float>(n, seed); });
  const auto bits = Context({.device = "interpreter"}).run(random_bits(7, iota(16'385))).to_vector();
  for (const int64_t n : lengths()) {
    CAPTURE(n);
    if (n <= std::ssize(bits))
      CHECK(compare(f(n, 7), tabulate(n, [&](int64_t i) { return float(bits[i] >> 40) * 0x1p-24F; })));
  }
  CHECK(gives(flatten(random_uniform<double>({2, 3}, 7)),
              tabulate(6, [&](int64_t i) { return double(bits[i] >> 11) * 0x1p-53; })));
  CHECK(gives(random_uniform<half>(999, 7),
              tabulate(999, [&](int64_t i) { return half(double(bits[i] >> 53) * 0x1p-11); })));
  CHECK(compare_with_interpreter(context(), random_normal<float>({30, 40}, 7), {.absolute = 1e-5}));
  CHECK_FAILS_HERE(ShapeError, random_normal<float>(-1, 7));
}

TEST_CASE("random numbers have the moments of their distribution", "[random][large]") {
  constexpr int64_t n = 5'000'000;
  const auto uniform = random_uniform<float>(n, 1);
  const auto normal = random_normal<double>(n, 2);
  CHECK(gives(std::array{mean(uniform), variance(uniform)}, {0.5, 1.0F / 12}, {.absolute = 6e-4}));
  CHECK(gives(std::array{mean(normal), variance(normal), mean(pow(normal, 4)) / 10}, {0, 1, 0.3}, {.absolute = 3e-3}));
  CHECK(gives(min(uniform) >= 0 && max(uniform) < 1, true));
}

TEST_CASE("a new seed compiles no new kernel", "[random][planned]") {
  const Context own = make_context();
  const auto draw = [&](int seed) { return own.run(random_uniform<float>(9, seed)).at(0); };
  const float first = draw(1);
  const int64_t compiled = own.stats().kernels_compiled;
  CHECK(draw(2) != first);
  CHECK(own.stats().kernels_compiled == compiled);
}

}  // namespace
}  // namespace keel::test
