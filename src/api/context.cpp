// Context and Function: from terms to a graph, and from its results back to values.
#include "keel/context.hpp"

#include <algorithm>

#include "api/foreign.hpp"
#include "api/session.hpp"
#include "trace/library.hpp"

namespace keel {
namespace detail {

class Program {
 public:
  std::shared_ptr<Session> session;  // First, so that it outlives the plan.
  std::shared_ptr<Runnable> runnable;
  std::vector<ParameterType> parameters;
  std::vector<runtime::Argument> captured;
};

namespace {

trace::Flattened flatten_roots(Fields roots, Location source, std::span<const trace::Declared> parameters = {},
                               std::uint64_t own_scope = 0) {
  for (const Value& root : roots) {
    if ((trace::term_of(root, source).depends & ~own_scope) != 0) {
      fail(ErrorKind::usage, trace::users_line(source),
           "cannot run an expression that depends on the arguments of the function being traced. Return it from that "
           "function instead.");
    }
  }
  return trace::flatten(roots, parameters);
}

std::vector<runtime::Argument> all_arguments(const Program& program, Fields arguments) {
  std::vector<runtime::Argument> all;
  all.reserve(2 * arguments.size() + program.captured.size() + 1);
  const auto word_of = [](const Value& constant) { return trace::constant_of(constant)->immediate; };
  for (const ParameterType& parameter : program.parameters) {
    for (const Value& extent : arguments[0].term()->shape()) all.emplace_back(word_of(extent));
    for (const Value& field : arguments.first(parameter.fields.size())) {
      all.push_back(parameter.is_array ? runtime::Argument{field.term()->as<trace::Stored>()->storage}
                                       : word_of(field));
    }
    arguments = arguments.subspan(parameter.fields.size());
  }
  extend(all, program.captured);
  return all;
}

}  // namespace

Values call_program(const Program& program, Fields arguments) {
  return hold(program.session->run(*program.runnable, all_arguments(program, arguments)));
}

void call_program_into(const Program& program, Fields arguments, std::span<const Foreign> places, Location source) {
  const Delivery delivery(*program.session, places, source);
  const std::vector<runtime::Argument> all = all_arguments(program, arguments);
  delivery.finish(program.session->run(*program.runnable, all, delivery.destinations(all)));
}

Session& session_of(const Context& context) { return *context.session_; }

}  // namespace detail

Context::Context(const Config& config)
    : session_(std::make_shared<detail::Session>(config, detail::backend::open_device(config))) {}

detail::Values Context::run_values(detail::Fields roots, detail::Location source) const {
  return detail::hold(session_->run(detail::flatten_roots(roots, source)));
}

void Context::run_values_into(detail::Fields roots, std::span<const detail::Foreign> places,
                              detail::Location source) const {
  const detail::Delivery delivery(*session_, places, source);
  detail::trace::Flattened traced = detail::flatten_roots(roots, source);
  const auto destinations = delivery.destinations(traced.arguments);
  delivery.finish(session_->run(std::move(traced), destinations));
}

std::string Context::explain_values(detail::Fields roots) const {
  return session_->explain(detail::flatten_roots(roots, {}).graph);
}

std::shared_ptr<const detail::Program> Context::compile_values(std::span<const detail::ParameterType> parameters,
                                                               detail::Callback body, detail::Location source) const {
  namespace trace = detail::trace;
  const trace::Scope scope(trace::Scope::Level::arrays, source);
  std::vector<trace::Declared> declared;
  detail::Values values;
  for (const detail::ParameterType& parameter : parameters) {
    const detail::Values shape = scope.parameters(std::vector(parameter.rank, detail::Type::i64));
    for (const detail::Value& extent : shape) declared.push_back({extent, true});
    for (const detail::Type type : parameter.fields) {
      declared.push_back({values.emplace_back(trace::make_parameter(scope.id(), type, shape)), !parameter.is_array});
    }
  }
  trace::Flattened traced = detail::flatten_roots(body(values), source, declared, trace::bit_of(scope.id()));
  return std::make_shared<const detail::Program>(detail::Program{
      session_, session_->prepare(std::move(traced.graph)), detail::joined(parameters), std::move(traced.arguments)});
}

void Context::sync() const { session_->sync(); }
Stats Context::stats() const { return session_->stats(); }
std::string Context::report() const { return session_->report(); }
void Context::clear_caches() const { session_->clear_caches(); }
const DeviceInfo& Context::device() const { return session_->info(); }

Context& default_context() {
  // Never destroyed: static objects may use it to the very end, when drivers are already shutting down.
  static auto* const context = new Context;
  return *context;
}

}  // namespace keel
