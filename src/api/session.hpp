// What a Context is: a device, and the programs that were planned for it.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "api/distributed.hpp"
#include "backend/registry.hpp"
#include "runtime/execute/executor.hpp"
#include "support/forks.hpp"
#include "trace/flatten.hpp"

namespace keel {
class Context;
}

namespace keel::detail {

/// A graph that is ready to run: kept as it is for the interpreter, planned for a device, or to be run by several
/// ranks.
using Runnable = std::variant<ir::Graph, Plans, Distributed>;

class Session {
 public:
  /// `config` has been completed. With `ranks`, its programs are distributed among those.
  Session(const Config& config, backend::Opened opened, std::shared_ptr<runtime::Ranks> ranks = nullptr);

  /// Runs a graph that was just traced, planning it only if none of its structure has been seen.
  std::vector<runtime::Result> run(trace::Flattened traced, std::span<const runtime::Destination> destinations = {});

  std::shared_ptr<Runnable> prepare(const ir::Graph& graph);
  std::vector<runtime::Result> run(Runnable& runnable, std::span<const runtime::Argument> arguments,
                                   std::span<const runtime::Destination> destinations = {});

  /// The plan for a call. Its arrays may be null, and a distributed program then takes them to be split.
  std::string explain(Runnable& runnable, std::span<const runtime::Argument> arguments);

  /// Calls `work` while nothing else runs. Not for the interpreter.
  void in_turn(const std::function<void(runtime::Runtime&)>& work);

  void sync();
  void clear_caches();

  /// Does nothing while another thread runs, so that a destructor may call it.
  void unload_unused_kernels() noexcept;
  [[nodiscard]] Stats stats() const;
  [[nodiscard]] std::string report(ReportFormat format);
  [[nodiscard]] const DeviceInfo& info() const { return info_; }

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const tuning::Options& options() const { return options_; }

  /// Whether the device can run nothing any more, as in a static object's destructor. The interpreter then stands in.
  [[nodiscard]] bool has_lost_device() const { return runtime_ && !ranks() && runtime_->device().has_shut_down(); }

  /// Null unless it logs, debugs or profiles a device.
  [[nodiscard]] runtime::Monitor* monitor() const { return runtime_ ? runtime_->monitor() : nullptr; }

  /// Null unless it is distributed.
  [[nodiscard]] std::shared_ptr<runtime::Ranks> ranks() const { return runtime_ ? runtime_->ranks() : nullptr; }

  /// Null for the interpreter.
  [[nodiscard]] runtime::Pool* pool() const { return runtime_ ? &runtime_->pool() : nullptr; }

 private:
  /// Constants are compiled in at first, so that a divisor or a trip count folds. One that is seen to change becomes
  /// a parameter.
  struct Cached {
    std::vector<std::optional<ir::Word>> fixed;  // For each constant of the graph.
    int replans = 0;
    std::shared_ptr<Runnable> runnable{};
  };

  void dump(std::string_view pass, const std::function<std::string()>& print) const;
  void inspect(const ir::Graph& graph) const;
  runtime::Executor make_executor(const ir::Graph& graph, std::span<const ir::Word> arguments);
  std::shared_ptr<Runnable> specialise(trace::Flattened& traced);

  Config config_;
  tuning::Options options_;
  Log log_;
  DeviceInfo info_;
  std::optional<runtime::Runtime> runtime_;  // None for the interpreter.
  Mutex mutex_;                              // A device works in order, so runs take turns.
  std::unordered_map<Digest, Cached, DigestHash> cache_;
};

/// Values that hold the results.
Values hold(std::vector<runtime::Result> results);

/// Makes it what `default_context` gives, and opens no other for that.
void set_default_context(const Context& context);

// Of a value that holds data.
runtime::Storage& storage_of(const Value& value);
std::vector<std::int64_t> stored_shape(const Value& value);

}  // namespace keel::detail
