#include "api/session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/report.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/print.hpp"
#include "ir/structure.hpp"
#include "ir/verify.hpp"
#include "support/host_memory.hpp"
#include "transform/transforms.hpp"

namespace keel::detail {
namespace {

constexpr std::size_t max_cached_plans = 4096;

/// A kernel of the CPU takes four of the 65,530 mappings that Linux allows a process.
constexpr std::size_t max_cached_kernels = 4096;

/// After this many, all constants of a graph become parameters at once.
constexpr int max_replans = 3;

std::vector<runtime::Result> interpret(const ir::Graph& graph, std::span<const runtime::Argument> arguments) {
  if (graph.has<ir::Call>()) return interpret(transform::expand_calls(graph, {}), arguments);
  std::vector<std::shared_ptr<const void>> data;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (const auto* storage = std::get_if<runtime::StoragePtr>(&arguments[k])) {
      data.push_back((*storage)->unchanging_on_host());  // A result may be this very memory.
    } else {
      const auto word = std::make_shared<ir::Word>();
      ir::store_word(graph.type_of(graph.regions[0].parameters[k]), word.get(), 0, std::get<ir::Word>(arguments[k]));
      data.push_back(word);
    }
  }
  return collect(interpreter::interpret(graph, data), [](const interpreter::HostArray& array) {
    const std::int64_t bytes = element_count(array.shape, {}) * size_of(array.type);
    return runtime::Result{array.type, array.shape, std::make_shared<runtime::Storage>(array.data, bytes)};
  });
}

std::vector<runtime::Result> run_planned(Runnable& runnable, std::span<const runtime::Argument> arguments,
                                         std::span<const runtime::Destination> destinations) {
  if (auto* distributed = std::get_if<Distributed>(&runnable)) return distributed->run(arguments);
  return std::get<Plans>(runnable).find(arguments).run(arguments, destinations);
}

}  // namespace

Session::Session(const Config& config, backend::Opened opened, std::shared_ptr<runtime::Ranks> ranks)
    : config_(config), options_(config), log_(config.log_file), info_(std::move(opened.info)) {
  if (config.cuda_stream && (!opened.device || opened.device->sharing() == nullptr))
    throw UsageError(fmt::format("Config::cuda_stream is set, but the device is {}", info_.id));
  if (config.log || config.debugging) log_.write(fmt::format("open {} ({})", info_.id, info_.name));
  if (opened.device) runtime_.emplace(std::move(opened.device), config_, options_, log_, std::move(ranks));
}

void Session::dump(std::string_view pass, const std::function<std::string()>& print) const {
  if (std::ranges::count(config_.dump_ir, pass) > 0) log_.write(fmt::format("after {}:\n{}", pass, print()));
}

void Session::inspect(const ir::Graph& graph) const {
  dump("trace", [&] { return ir::to_string(graph); });
  ir::verify_structure(graph);  // So all that runs can also be saved and loaded.
  ir::verify(graph);
}

std::shared_ptr<Runnable> Session::prepare(const ir::Graph& graph) {
  inspect(graph);
  if (!runtime_) return std::make_shared<Runnable>(graph);
  if (runtime_->ranks())
    return std::make_shared<Runnable>(Distributed(graph, *runtime_, std::bind_front(&Session::make_executor, this)));
  return std::make_shared<Runnable>(Plans(graph, std::bind_front(&Session::make_executor, this)));
}

runtime::Executor Session::make_executor(const ir::Graph& graph, std::span<const ir::Word> arguments) {
  tuning::Target target = runtime_->device().target();
  target.replays_loops = runtime_->device().recorder() != nullptr && !options_.forces("graphs", "off");
  return {plan::make_plan(graph, arguments, target, options_, std::bind_front(&Session::dump, this)), *runtime_};
}

std::shared_ptr<Runnable> Session::specialise(trace::Flattened& traced) {
  ir::Graph& graph = traced.graph;
  ir::Ids constants;
  for (ir::Id id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].as<ir::Constant>() != nullptr) constants.push_back(id);
  }
  const auto word_of = [&](ir::Id id) { return std::optional(graph.nodes[id].as<ir::Constant>()->word); };

  if (cache_.size() >= max_cached_plans || runtime_->kernels_loaded() >= max_cached_kernels) clear_caches();
  const auto [entry, is_new] = cache_.try_emplace(ir::structure_of(graph));
  Cached& cached = entry->second;
  if (is_new) cached.fixed = collect(constants, word_of);
  bool changed = false;
  for (std::size_t k = 0; k < constants.size(); ++k) {
    if (!cached.fixed[k] || cached.fixed[k] == word_of(constants[k])) continue;
    cached.fixed[k].reset();
    changed = true;
  }
  if (changed && ++cached.replans >= max_replans) std::ranges::fill(cached.fixed, std::nullopt);
  if (changed) cached.runnable.reset();

  for (std::size_t k = 0; k < constants.size(); ++k) {
    if (cached.fixed[k]) continue;
    traced.arguments.emplace_back(*word_of(constants[k]));
    graph.nodes[constants[k]].operation = ir::Parameter{true};
    graph.regions[0].parameters.push_back({constants[k], 0});
  }
  if (!cached.runnable) cached.runnable = prepare(graph);
  return cached.runnable;
}

std::vector<runtime::Result> Session::run(trace::Flattened traced, std::span<const runtime::Destination> destinations) {
  if (!runtime_ || has_lost_device()) {
    inspect(traced.graph);
    return interpret(traced.graph, traced.arguments);
  }
  runtime_->pool().release_owners();
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Runnable> runnable = specialise(traced);
  return run_planned(*runnable, traced.arguments, destinations);
}

std::vector<runtime::Result> Session::run(Runnable& runnable, std::span<const runtime::Argument> arguments,
                                          std::span<const runtime::Destination> destinations) {
  if (const auto* graph = std::get_if<ir::Graph>(&runnable)) return interpret(*graph, arguments);
  runtime_->pool().release_owners();
  const std::scoped_lock lock(mutex_);
  return run_planned(runnable, arguments, destinations);
}

std::string Session::explain(Runnable& runnable, std::span<const runtime::Argument> arguments) {
  if (const auto* graph = std::get_if<ir::Graph>(&runnable))
    return "the interpreter computes each node of this graph in full:\n" + ir::to_string(*graph);
  const std::scoped_lock lock(mutex_);
  if (auto* distributed = std::get_if<Distributed>(&runnable)) return distributed->explain(arguments);
  return std::get<Plans>(runnable).find(arguments).explain();
}

void Session::in_turn(const std::function<void(runtime::Runtime&)>& work) {
  runtime_->pool().release_owners();
  const std::scoped_lock lock(mutex_);
  work(*runtime_);
}

void Session::sync() {
  if (!runtime_) return;
  runtime_->device().synchronize();
  runtime_->pool().release_owners();
  runtime_->error_records().report();
}

void Session::clear_caches() {
  if (!runtime_) return;
  const std::scoped_lock lock(mutex_);
  runtime_->clear_caches();
  cache_.clear();
}

void Session::unload_unused_kernels() noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  try {
    if (runtime_ && lock) runtime_->unload_unused_kernels();
  } catch (const Error&) {
    // The device is lost. The next run will say so.
  }
}

Stats Session::stats() const { return runtime_ ? runtime_->stats() : Stats{}; }

std::string Session::report(ReportFormat format) {
  Report report{info_, stats(), {}, runtime_ && config_.profile};
  const std::scoped_lock lock(mutex_);
  if (report.is_timed) {
    report.profile = monitor()->profile();
  } else if (runtime_) {
    for (const auto& [label, runs] : runtime_->runs()) {
      if (runs > 0) report.profile.totals[label].runs = runs;
    }
  }
  return to_string(report, format);
}

}  // namespace keel::detail
