// prepare EXAMPLE_DATA: saves programs in the working folder, and the cases of hotspot in a form that any host reads.
//
// A case is three int32 (steps, rows, columns) and three grids of float32 (temperature, power, expected).
#include <cstdlib>
#include <fstream>

#include "hotspot.hpp"

struct Pair {
  float weight;
  std::uint8_t count;
};
KEEL_STRUCT(Pair, weight, count);

namespace {

namespace fs = std::filesystem;
using namespace keel;

template <class T>
void write(std::ofstream& out, const std::vector<T>& values) {
  out.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size() * sizeof(T)));
}

void write_case(const fs::path& name, const fs::path& stem) {
  FutharkReader input(stem.string() + ".in");
  const int steps = input.scalar<int>();
  const auto temperature = input.array<float, 2>();
  std::ofstream out(name, std::ios::binary);
  write<int>(out, {steps, static_cast<int>(temperature.extent(0)), static_cast<int>(temperature.extent(1))});
  write(out, temperature.to_vector());
  write(out, input.array<float, 2>().to_vector());
  write(out, FutharkReader(stem.string() + ".out").array<float, 2>().to_vector());
}

/// Each takes zeros and a number of rounds, and gives that number in every element.
void save_loops(const Context& context) {
  using Counts = ArrayExpr<std::int64_t>;
  using Count = Expr<std::int64_t>;
  const auto step = [](const auto& xs) { return reverse(xs) + 1; };
  context
      .compile([&](const Counts& xs, const Count& n) {
        return for_loop(0, n, xs, [&](auto, const auto& ys) { return step(ys); });
      })
      .save("for_loop.keel");
  context
      .compile([&](const Counts& xs, const Count& n) {
        return while_loop(
            xs, [&](const auto& ys) { return max(ys) < n; }, step);
      })
      .save("while_loop.keel");
  // The result depends on every round, so that no compiler drops the loop. It never meets that number.
  const auto churn = [](auto i, auto x) { return x * x + i; };
  const auto count = [&](const Count& x, const Count& n) {
    return n + cast<std::int64_t>(for_loop(0, n, x, churn) == 123456789);
  };
  context.compile([&](const Counts& xs, const Count& n) { return map(xs, [&](auto x) { return count(x, n); }); })
      .save("scalar_loop.keel");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  const Context context({.device = "interpreter"});
  context.compile(examples::hotspot).save("hotspot.keel");
  context.compile([](ArrayExpr<int> xs, ArrayExpr<std::int64_t> at) { return gather(xs, at); }).save("gather.keel");
  context
      .compile([](ArrayExpr<Pair> pairs, Expr<float> scale, Expr<std::uint8_t> least) {
        const auto weights = map(pairs, [&](auto pair) { return pair.weight * scale; });
        return std::tuple{map(pairs, [&](auto pair) { return pair.count >= least; }), sum(weights)};
      })
      .save("mixed.keel");
  context.compile([](ArrayExpr<float> xs, Expr<bfloat16> x) { return cast<bfloat16>(xs) + x; }).save("narrow.keel");
  context.compile([](ArrayExpr<bfloat16> xs) { return xs + xs; }).save("twice.keel");
  context.compile([](Expr<int> /*unused*/) { return ArrayExpr<int>(Array<int>{1, 2, 3}); }).save("constant.keel");
  save_loops(context);

  write_case("small.case", fs::path(argv[1]) / "hotspot");
  fs::remove("published.case");
  const char* const data = std::getenv("KEEL_DATA_DIR");
  if (data != nullptr && fs::exists(fs::path(data) / "hotspot/64.in"))
    write_case("published.case", fs::path(data) / "hotspot/64");
}
