// The host's costs: building, planning and compiling, on arrays too small to matter.
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {
namespace {

constexpr std::int64_t small = 1000;

/// `rounds` times two operations that no algebra shortens, on a number or on an array.
template <class X>
X chain(const X& x, int rounds) {
  X result = x;
  for (int k = 0; k < rounds; ++k) result = result * x + x;
  return result;
}

Workload chain_workload(const char* name, int rounds, decltype(Workload::start) start) {
  return {{name, 1, small},
          expect_each(small, 1e-6, [&](auto i) { return chain<double>(noise(0, i), rounds); }),
          std::move(start)};
}

/// Points KEEL_CACHE_DIR at an empty folder while it lives.
class EmptyCache {
 public:
  EmptyCache() : folder_(std::filesystem::temp_directory_path() / "keel-bench-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), folder_);
    if (const char* value = std::getenv(variable)) before_ = value;
    setenv(variable, folder_.c_str(), 1);
  }
  EmptyCache(const EmptyCache&) = delete;
  EmptyCache& operator=(const EmptyCache&) = delete;
  ~EmptyCache() {
    before_ ? setenv(variable, before_->c_str(), 1) : unsetenv(variable);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  static constexpr const char* variable = "KEEL_CACHE_DIR";
  std::string folder_;
  std::optional<std::string> before_;
};

using Results = std::vector<Array<float>>;

/// What is done in a context that is open but has done nothing yet.
struct FirstUse {
  Cache cache;
  int kernels;  // The least that it compiles, if the cache is empty.
  std::function<Results(const Context&, const Array<float>&)> run;

  /// If set, this is timed, and `run` is only checked.
  std::function<void(const Context&, const Array<float>&)> timed{};
};

auto run_chain(int rounds) {
  return [=](const Context& context, const Array<float>& xs) {
    return Results{context.run(chain<ArrayExpr<float>>(xs, rounds))};
  };
}

class InNewContext final : public Contender {
 public:
  InNewContext(Config config, FirstUse use) : config_(std::move(config)), use_(std::move(use)) {
    if (!use_.timed) use_.timed = use_.run;
    std::vector<float> values(small);
    for (std::int64_t i = 0; i < small; ++i) values[i] = noise(0, i);
    input_ = Array<float>(std::move(values));
  }

  std::vector<double> sample(const std::vector<Place>& places) override {
    const Results results = use_.run(Context(config_), input_);
    std::vector<double> values;
    values.reserve(places.size());
    for (const Place& place : places) values.push_back(results.at(place.result).at(place.index));
    return values;
  }

  double time(int calls) override {
    double seconds = 0;
    for (int k = 0; k < calls; ++k) seconds += time_once();
    return seconds;
  }

 private:
  double time_once() {
    std::optional<EmptyCache> empty;
    if (use_.cache == Cache::empty) empty.emplace();
    const Context context(config_);
    const double seconds = time_batch(
        1, [&] { use_.timed(context, input_); }, [&] { context.sync(); });
    const bool must_compile = use_.cache == Cache::empty && context.device().backend != "interpreter";
    const std::int64_t kernels = context.stats().kernels_compiled;
    if (must_compile && kernels < use_.kernels) {
      throw std::runtime_error(std::to_string(kernels) + " kernels were compiled, not " + std::to_string(use_.kernels) +
                               ", though the cache was empty");
    }
    if (!must_compile && kernels > 0)
      throw std::runtime_error("a kernel was compiled, though it should have been on disk");
    return seconds;
  }

  Config config_;
  FirstUse use_;
  Array<float> input_;
};

auto in_new_context(const FirstUse& use) {
  return [=](const Config& config) { return std::make_unique<InNewContext>(config, use); };
}

}  // namespace

Workload empty_launch() { return {{"empty_launch"}, {}}; }

Workload fresh_expression() {
  constexpr int rounds = 5;
  return chain_workload("fresh_expression", rounds, [](const Config& config) {
    const Context context(config);
    const Array<float> xs = context.run(noise_array(0, small));
    return keel_side(
        context, [=] { return context.run(chain<ArrayExpr<float>>(xs, rounds)); }, bytes_of(xs));
  });
}

Workload first_call(Cache cache) { return chain_workload("first_call", 1, in_new_context({cache, 1, run_chain(1)})); }

/// The chains differ in length, so that none is another's kernel, and in extent, so that none can share one.
Workload first_call_of_eight() {
  constexpr int kernels = 8;
  const auto run_all = [](const Context& context, const Array<float>& xs) {
    const auto part = [&](int k) { return chain(slice(xs, Range{0, small - k}), k + 1); };
    return std::apply([](const auto&... results) { return Results{results...}; },
                      context.run(part(0), part(1), part(2), part(3), part(4), part(5), part(6), part(7)));
  };
  std::vector<Expected> expected;
  for (int k = 0; k < kernels; ++k) {
    for (const std::int64_t i : sample_indices(small - k, 2))
      expected.push_back({{k, i}, chain<double>(noise(0, i), k + 1), 1e-6});
  }
  return {{"first_call_of_eight", 1, small}, expected, in_new_context({Cache::empty, kernels, run_all})};
}

Workload planning(int nodes) {
  const auto plan = [=](const Context& context, const Array<float>& xs) {
    (void)context.explain(chain<ArrayExpr<float>>(xs, nodes / 2));
  };
  return chain_workload("planning", nodes / 2, in_new_context({Cache::on_disk, 0, run_chain(nodes / 2), plan}));
}

}  // namespace keel::bench
