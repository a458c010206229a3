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

/// Times `action` in a context that is open but has done nothing yet.
class InNewContext final : public Contender {
 public:
  using Action = std::function<void(const Context&, const ArrayExpr<float>&)>;

  InNewContext(Config config, int rounds, Cache cache, Action action)
      : config_(std::move(config)), rounds_(rounds), cache_(cache), action_(std::move(action)) {
    std::vector<float> values(small);
    for (std::int64_t i = 0; i < small; ++i) values[i] = noise(0, i);
    input_ = Array<float>(std::move(values));
  }

  std::vector<double> sample(const std::vector<Place>& places) override {
    const Array<float> result = Context(config_).run(chain<ArrayExpr<float>>(input_, rounds_));
    std::vector<double> values;
    values.reserve(places.size());
    for (const Place& place : places) values.push_back(result.at(place.index));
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
    if (cache_ == Cache::empty) empty.emplace();
    const Context context(config_);
    const double seconds = time_batch(
        1, [&] { action_(context, chain<ArrayExpr<float>>(input_, rounds_)); }, [&] { context.sync(); });
    const bool must_compile = cache_ == Cache::empty && context.device().backend != "interpreter";
    if ((context.stats().kernels_compiled > 0) != must_compile) {
      throw std::runtime_error(must_compile ? "nothing was compiled, though the cache was empty"
                                            : "a kernel was compiled, though it should have been on disk");
    }
    return seconds;
  }

  Config config_;
  int rounds_;
  Cache cache_;
  Action action_;
  Array<float> input_;
};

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

Workload first_call(Cache cache) {
  return chain_workload("first_call", 1, [=](const Config& config) {
    return std::make_unique<InNewContext>(config, 1, cache,
                                          [](const Context& context, const auto& e) { context.run(e); });
  });
}

Workload planning(int nodes) {
  return chain_workload("planning", nodes / 2, [=](const Config& config) {
    return std::make_unique<InNewContext>(config, nodes / 2, Cache::on_disk,
                                          [](const Context& context, const auto& e) { (void)context.explain(e); });
  });
}

}  // namespace keel::bench
