// The profiler's counts and its three forms. How right its times are, keel-bench-tools shows.
#include <nlohmann/json.hpp>
#include <thread>

#include "support/checks.hpp"

namespace keel::test {
namespace {

using nlohmann::json;

constexpr int64_t n = 100'000;
constexpr int line_of_add = __LINE__ + 3;

auto adder(const Context& own) {
  return own.compile([](ArrayExpr<float> xs, ArrayExpr<float> ys) { return xs + ys; });
}

Array<float> ones() { return Array(std::vector<float>(n, 1)); }

json row_of(const Context& own, const char* list, const char* name) {
  const json report = json::parse(own.report(ReportFormat::json));
  for (const json& row : report.at(list)) {
    if (row.at("name") == name) return row;
  }
  return {{"runs", 0}};
}

TEST_CASE("a kernel has its line, runs, bytes, time and bandwidth") {
  const Context own = make_context({.profile = true});
  const auto add = adder(own);
  const auto xs = ones();
  add(xs, ones());
  add(xs, xs);  // It is read once.

  const json map = row_of(own, "kernels", "map");
  CHECK(map.at("source") == "profile.cpp:" + std::to_string(line_of_add));
  CHECK(map.at("runs") == 2);
  CHECK(map.at("bytes") == (3 + 2) * 4 * n);
  CHECK(map.at("seconds") > 0);
  CHECK(map.at("bytes_per_second") == map.at("bytes").get<double>() / map.at("seconds").get<double>());
  CHECK(json::parse(own.report(ReportFormat::json)).at("peak_bytes") == own.stats().peak_bytes);
  CHECK_THAT(own.report(), contains("2000000") && contains(map.at("source").get<std::string>() + " map"));
  if (own.device().backend != "cuda") return;
  CHECK(map.at("registers") >= 8);
  CHECK(map.at("occupancy") == 1.0);
}

TEST_CASE("each kind of copy has a row") {
  const Context own = make_context({.profile = true});
  const auto xs = ones();
  own.run(update(xs, 3, 0.0F)).to_vector();
  CHECK(row_of(own, "copies", "download").at("bytes") >= 4 * n);
  CHECK(row_of(own, "copies", "copy").at("bytes") == 4 * n);
  CHECK((row_of(own, "copies", "upload").at("runs") > 0) == (own.device().backend != "cpu"));
}

TEST_CASE("a paused profiler counts nothing, and a cleared one forgets") {
  const Context own = make_context({.profile = true});
  const auto add = adder(own);
  add(ones(), ones());
  own.pause_profiling();
  add(ones(), ones());
  own.resume_profiling();
  add(ones(), ones());
  CHECK(row_of(own, "kernels", "map").at("runs") == 2);
  own.clear_profile();
  CHECK(row_of(own, "kernels", "map").at("runs") == 0);
  add(ones(), ones());
  CHECK(row_of(own, "kernels", "map").at("runs") == 1);
}

TEST_CASE("the timeline has each launch of a long loop, in order and apart") {
  constexpr int rounds = 5000;
  const Context own = make_context({.profile = true});
  const auto turned = for_loop(0, rounds, Array<int>{1, 2, 3}, [](auto, auto xs) { return reverse(xs) + 1; });
  CHECK(own.run(turned).to_vector() == std::vector{rounds + 1, rounds + 2, rounds + 3});

  const json timeline = json::parse(own.report(ReportFormat::timeline));
  int launches = 0;
  double end = 0;
  double busy = 0;
  bool are_apart = true;
  for (const json& event : timeline.at("traceEvents")) {
    if (event.at("ph") != "X") continue;
    are_apart &= event.at("ts") >= end && event.at("dur") >= 0;
    end = event.at("ts").get<double>() + event.at("dur").get<double>();
    launches += event.at("cat") == "kernel" ? 1 : 0;
    busy += event.at("cat") == "kernel" ? event.at("dur").get<double>() : 0;
  }
  CHECK(are_apart);
  CHECK(launches == rounds);
  CHECK(std::abs(busy / 1e6 - row_of(own, "kernels", "map").at("seconds").get<double>()) < 1e-9);
}

TEST_CASE("threads may run, read and report at once") {
  const Context own = make_context({.profile = true});
  const auto add = adder(own);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int k = 0; k < 10; ++k) {
        add(Array<float>{1}, Array<float>{2}).to_vector();
        static_cast<void>(own.report());
      }
    });
  }
  threads.clear();
  CHECK(row_of(own, "kernels", "map").at("runs") == 40);
  CHECK(row_of(own, "copies", "download").at("runs") == 40);
}

TEST_CASE("without the profiler a report has runs, and no times") {
  const Context own = make_context();
  own.pause_profiling();
  adder(own)(ones(), ones());
  CHECK(row_of(own, "kernels", "map").at("runs") == 1);
  CHECK_FALSE(row_of(own, "kernels", "map").contains("seconds"));
  CHECK_THAT(message_of<UsageError>([&] { static_cast<void>(own.report(ReportFormat::timeline)); }),
             contains("Config::profile"));
}

}  // namespace
}  // namespace keel::test
