// What a Function is: a definition, and its plan for one session. The C API and the command use it without types.
#pragma once

#include <memory>

#include "api/session.hpp"
#include "io/program_file.hpp"
#include "keel/function.hpp"

namespace keel::detail {

/// The graph of some results. To depend on the parameters of any function but that of `own_scope` is a `UsageError`.
trace::Flattened flatten_roots(Fields roots, Location source, std::span<const trace::Declared> parameters = {},
                               std::uint64_t own_scope = 0);

/// Traces `body`, which gets the fields of the signature's parameters.
std::shared_ptr<Definition> define(Signature signature, Callback body, Location source);

class Program {
 public:
  Program(std::shared_ptr<Session> session, std::shared_ptr<const Definition> definition);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Its own kernels stay until a later program goes, in case the same function is compiled again.
  ~Program() { session_->unload_unused_kernels(); }

  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const std::shared_ptr<const Definition>& definition() const { return definition_; }
  [[nodiscard]] const Signature& signature() const { return definition_->signature; }

  /// The plan for a call with `bound` arguments. With none, it is for large arrays whose extents are all alike.
  [[nodiscard]] std::string explain(std::span<const runtime::Argument> bound = {}) const;

  /// All that the graph takes. `arguments` has the fields of each parameter: data, or constants for a host value.
  [[nodiscard]] std::vector<runtime::Argument> bind(Fields arguments) const;

  /// The `arguments` for data of any kind, with an array of rank 0 for a host value. Another number, type or rank is a
  /// `UsageError`, and fields of different shapes are a `ShapeError`.
  [[nodiscard]] Values checked_arguments(Fields data) const;

  std::vector<runtime::Result> run(std::span<const runtime::Argument> bound,
                                   std::span<const runtime::Destination> destinations = {}) const {
    if (!session_->has_lost_device()) return session_->run(*runnable_, bound, destinations);
    Runnable interpreted = definition_->graph;
    return session_->run(interpreted, bound);
  }

 private:
  std::shared_ptr<Session> session_;  // First, so that it outlives the plan.
  std::shared_ptr<const Definition> definition_;
  std::shared_ptr<Runnable> runnable_;
  std::vector<std::vector<Type>> fields_;  // Of each parameter.
};

}  // namespace keel::detail
