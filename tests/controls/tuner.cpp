// What the autotuner promises whatever the timings are. How well it searches, keel-bench-tools shows.
#include <algorithm>

#include "support/checks.hpp"
#include "support/folder.hpp"

namespace keel::test {
namespace {

struct Watched {
  [[nodiscard]] TuningOptions options(double seconds) {
    return {.seconds = seconds, .file = folder / "tuned", .progress = [this](const std::string& line) {
              lines.push_back(line);
            }};
  }

  Folder folder;
  std::vector<std::string> lines;
};

TEST_CASE("the tuner tries sizes, shows each trial, and writes sizes that give the same result", "[tuner]") {
  const auto program = [](ArrayExpr<int> xs, Expr<int> k) { return xs * k; };
  const Array<int> xs(std::vector(50'000, 2));
  const Context own = make_context({.profile = true});
  Watched watched;
  const Tuning tuning = own.compile(program).tune(watched.options(600), xs, 3);

  CHECK(tuning.trials >= 3);
  CHECK(tuning.rejected == 0);
  CHECK(std::ssize(watched.lines) == tuning.trials + 2);
  CHECK_THAT(watched.lines.back(), contains("done after"));
  CHECK(load_tuning(watched.folder / "tuned") == tuning.sizes);
  CHECK(compare(make_context({.tuning_file = watched.folder / "tuned"}).compile(program)(xs, 3),
                Array(std::vector(50'000, 6))));
  CHECK(own.stats().kernels_launched == 0);
}

TEST_CASE("with no time, the tuner keeps the sizes that it starts from", "[tuner]") {
  const Context own = make_context({.sizes = {{"threshold", 5}}});
  Watched watched;
  const Tuning tuning =
      own.compile([](ArrayExpr<int> xs) { return xs * 2; }).tune(watched.options(0), Array<int>{1, 2});
  CHECK(tuning.trials == 0);
  CHECK(load_tuning(watched.folder / "tuned") == std::map<std::string, int64_t>{{"threshold", 5}});
  CHECK_THAT(watched.lines.back(), contains("out of time"));
}

TEST_CASE("the tuner rejects sizes that change the result", "[tuner]") {
  // The operator is not associative, so the result depends on how the fold is cut up.
  const auto program = [](Expr<int> n) {
    return fold(generate(n, [](auto i) { return random_bits(1, i); }), uint64_t{0},
                [](auto x, auto y) { return 3 * x + y; });
  };
  const std::map<std::string, int64_t> start{{"group_size", 32}, {"register_tile_size", 1}};
  constexpr int n = 100'000;
  Watched watched;
  const auto function = make_context({.sizes = start}).compile(program);
  const Tuning tuning = function.tune(watched.options(600), n);
  CHECK(tuning.rejected > 0);
  CHECK(make_context({.sizes = tuning.sizes}).compile(program)(n) == function(n));
  CHECK(std::ranges::count_if(watched.lines, [](const std::string& line) {
          return line.find("rejected: it gives") != std::string::npos;
        }) == tuning.rejected);
}

TEST_CASE("a search that is broken off before any gain leaves the old file", "[tuner]") {
  const Folder folder;
  const auto stop = [](const std::string& /*line*/) { throw std::domain_error("stop"); };
  const auto function = context().compile([](ArrayExpr<int> xs) { return xs * 2; });
  CHECK_THROWS_AS(function.tune({.file = folder.write("t", "old"), .progress = stop}, Array<int>{1}),
                  std::domain_error);
  CHECK(content_of(folder / "t") == "old");
}

TEST_CASE("the tuner throws what a call would, and writes nothing then", "[tuner]") {
  Watched watched;
  const auto function = context().compile([](ArrayExpr<int> xs) { return gather(xs, xs); });
  CHECK_THROWS_AS(function.tune(watched.options(1), Array<int>{0, 7}), IndexError);
  CHECK_THROWS_AS(function.tune(watched.options(-1), Array<int>{0, 1}), UsageError);
  CHECK(std::filesystem::is_empty(watched.folder.path()));
}

}  // namespace
}  // namespace keel::test
