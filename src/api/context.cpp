// Context: from terms to a graph, and from its results back to values.
#include "keel/context.hpp"

#include "api/foreign.hpp"
#include "api/program.hpp"
#include "api/settings.hpp"

namespace keel {
namespace detail {

namespace {

std::shared_ptr<Session> open_session(const Config& given) {
  const Config config = completed(given);
  return std::make_shared<Session>(config, backend::open_device(config));
}

/// The first call makes it: as a copy of `first`, or else from the environment.
Context& default_or(const Context* first) {
  // Never destroyed: static objects may use it to the very end, when drivers are already shutting down.
  static std::atomic<Context*> context = nullptr;
  if (context == nullptr) {
    static Mutex opening;  // A child that is forked meanwhile would wait for ever on the guard of a static.
    const std::scoped_lock lock(opening);
    if (context == nullptr) context = first != nullptr ? new Context(*first) : new Context;
  }
  return *context;
}

}  // namespace

const std::shared_ptr<Session>& session_of(const Context& context) { return context.session_; }
Context context_of(std::shared_ptr<Session> session) { return {Access{}, std::move(session)}; }
void set_default_context(const Context& context) { default_or(&context) = context; }

}  // namespace detail

Context::Context(const Config& config) : session_(detail::open_session(config)) {}

detail::Values Context::run_values(detail::Fields roots, detail::Location source) const {
  const detail::runtime::Reading reading(source);
  return detail::hold(session_->run(detail::flatten_roots(roots, source)));
}

void Context::run_values_into(detail::Fields roots, std::span<const detail::Foreign> places,
                              detail::Location source) const {
  const detail::runtime::Reading reading(source);
  const detail::Delivery delivery(*session_, places, source);
  detail::trace::Flattened traced = detail::flatten_roots(roots, source);
  const auto destinations = delivery.destinations(traced.arguments);
  delivery.finish(session_->run(std::move(traced), destinations));
}

std::string Context::explain_values(detail::Fields roots) const {
  const detail::trace::Flattened traced = detail::flatten_roots(roots, {});
  return session_->explain(*session_->prepare(traced.graph), traced.arguments);
}

std::shared_ptr<const detail::Program> Context::compile_values(detail::Signature signature, detail::Callback body,
                                                               detail::Location source) const {
  return std::make_shared<const detail::Program>(session_, detail::define(std::move(signature), body, source));
}

void Context::sync() const { session_->sync(); }
Stats Context::stats() const { return session_->stats(); }
std::string Context::report(ReportFormat format) const { return session_->report(format); }
std::vector<SizeInfo> Context::sizes() const { return session_->options().sizes.list(); }
void Context::clear_caches() const { session_->clear_caches(); }
const DeviceInfo& Context::device() const { return session_->info(); }

void Context::pause_profiling() const {
  if (auto* const monitor = session_->monitor()) monitor->set_paused(true);
}

void Context::resume_profiling() const {
  if (auto* const monitor = session_->monitor()) monitor->set_paused(false);
}

void Context::clear_profile() const {
  if (auto* const monitor = session_->monitor()) monitor->clear();
}

Context& default_context() { return detail::default_or(nullptr); }

}  // namespace keel
