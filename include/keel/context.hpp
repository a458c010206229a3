// Running expressions: on a Context, or with the free functions on the default one.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "keel/config.hpp"
#include "keel/function.hpp"

namespace keel {

class Context;

namespace detail {

class Session;

const std::shared_ptr<Session>& session_of(const Context& context);
Context context_of(std::shared_ptr<Session> session);

/// With a null `wanted`, a program of any signature.
std::shared_ptr<const Program> load_program(const Context& context, const std::filesystem::path& path,
                                            const Signature* wanted);

template <class... Xs>
auto root_values(Location source, const Xs&... xs) {
  return state_values<std::tuple<state_t<Xs>...>>(std::tie(xs...), source);
}

template <class F>
concept HasSignature = requires(F f) { std::function{f}; };

}  // namespace detail

/// A device with its kernels and memory. Safe to share between threads. Arrays may pass between contexts and
/// outlive them. Copies of a Context are the same context.
class Context {
 public:
  /// A device that is absent is a `DeviceError` that lists those present.
  explicit Context(const Config& config = {});

  /// An `ArrayExpr` gives an `Array`, without waiting for the device; an `Expr<T>` gives a host `T`; a state gives
  /// the same of each of its items, with a tuple for a struct. An error is thrown here or, at the latest, at the first
  /// read of a result.
  template <detail::Operand X>
  auto run(const X& expression, detail::Location source = detail::here()) const {
    return detail::make_result<detail::computed_t<detail::state_t<X>>>(
        run_values(detail::root_values(source, expression), source));
  }

  /// Several expressions give a tuple, and share their work.
  template <detail::Operand... Xs>
    requires(sizeof...(Xs) > 1)
  auto run(const Xs&... expressions) const {
    return run(std::tie(expressions...), {});
  }

  /// Puts the result into the caller's `Memory`, or a tuple of results into a tuple of those. Another shape is a
  /// `ShapeError`. The place is filled when this returns or, for CUDA memory and a stream that the caller has named, in
  /// that stream's order. For CUDA memory, `sync` throws what the device meets.
  template <class Place, detail::Operand X>
  void run_into(const Place& place, const X& expression, detail::Location source = detail::here()) const {
    run_values_into(detail::root_values(source, expression),
                    detail::places_for<detail::computed_t<detail::state_t<X>>>(place), source);
  }

  /// Traces `f` once. Its parameters are spelled `ArrayExpr<T, R>`, `Expr<T>`, or as states of those.
  template <class F>
  auto compile(F f, detail::Location source = detail::here()) const {
    static_assert(detail::HasSignature<F>,
                  "keel: spell the parameters of a compiled function as ArrayExpr<T, R> or Expr<T>, not auto");
    return compile_as(f, std::type_identity<decltype(std::function{f})>{}, source);
  }

  /// Reads what `Function::save` wrote, as in `load<float(Array<float>, int)>(path)`. A file that is missing, damaged,
  /// newer than this Keel, or of another signature is a `FormatError`.
  template <class Signature>
  [[nodiscard]] Function<Signature> load(const std::filesystem::path& path) const {
    const detail::Signature wanted = Function<Signature>::signature();
    return Function<Signature>(detail::load_program(*this, path, &wanted));
  }

  /// How the expressions would run: the kernels, what was fused into each, the buffers and the source lines.
  template <detail::Operand... Xs>
  [[nodiscard]] std::string explain(const Xs&... expressions) const {
    return explain_values(detail::root_values({}, expressions...));
  }

  /// Waits for the device, and throws the first of the calling thread's errors that no read has reported.
  void sync() const;

  [[nodiscard]] Stats stats() const;

  /// The device, its memory, and the runs of each kernel. With `Config::profile`, also the time and bytes of each
  /// kernel and each kind of copy, for which it waits. A timeline without that setting is a `UsageError`.
  [[nodiscard]] std::string report(ReportFormat format = ReportFormat::table) const;

  /// These stop the profiler, start it again, and make it forget. Without `Config::profile` they do nothing.
  void pause_profiling() const;
  void resume_profiling() const;
  void clear_profile() const;

  /// All that `Config::sizes` can set.
  [[nodiscard]] std::vector<SizeInfo> sizes() const;

  /// Drops the plans and kernels held in memory, and gives unused memory back to the device.
  void clear_caches() const;

  [[nodiscard]] const DeviceInfo& device() const;

 private:
  friend const std::shared_ptr<detail::Session>& detail::session_of(const Context& context);
  friend Context detail::context_of(std::shared_ptr<detail::Session> session);

  Context(detail::Access /*key*/, std::shared_ptr<detail::Session> session) : session_(std::move(session)) {}

  template <class F, class Result, class... Parameters>
  auto compile_as(F& f, std::type_identity<std::function<Result(Parameters...)>> /*signature*/,
                  detail::Location source) const {
    using State = detail::state_t<Result>;
    static_assert((detail::is_traced<std::remove_cvref_t<Parameters>>() && ...),
                  "keel: spell the parameters of a compiled function as ArrayExpr<T, R>, Expr<T> or states of them");
    const auto body = [&](detail::Fields values) {
      return detail::state_values<State>(detail::call<std::remove_cvref_t<Parameters>...>(f, values), source);
    };
    using Compiled = Function<detail::computed_t<State>(detail::computed_t<detail::state_t<Parameters>>...)>;
    return Compiled(compile_values(Compiled::signature(), body, source));
  }

  [[nodiscard]] detail::Values run_values(detail::Fields roots, detail::Location source) const;
  void run_values_into(detail::Fields roots, std::span<const detail::Foreign> places, detail::Location source) const;
  [[nodiscard]] std::string explain_values(detail::Fields roots) const;
  [[nodiscard]] std::shared_ptr<const detail::Program> compile_values(detail::Signature signature,
                                                                      detail::Callback body,
                                                                      detail::Location source) const;

  std::shared_ptr<detail::Session> session_;
};

/// The context of the free functions below, made on first use from the environment.
Context& default_context();

template <detail::Operand X>
auto run(const X& expression, detail::Location source = detail::here()) {
  return default_context().run(expression, source);
}

template <detail::Operand... Xs>
  requires(sizeof...(Xs) > 1)
auto run(const Xs&... expressions) {
  return default_context().run(expressions...);
}

template <class Place, detail::Operand X>
void run_into(const Place& place, const X& expression, detail::Location source = detail::here()) {
  default_context().run_into(place, expression, source);
}

template <class F>
auto compile(F f, detail::Location source = detail::here()) {
  return default_context().compile(std::move(f), source);
}

template <class Signature>
[[nodiscard]] Function<Signature> load(const std::filesystem::path& path) {
  return default_context().load<Signature>(path);
}

template <detail::Operand... Xs>
[[nodiscard]] std::string explain(const Xs&... expressions) {
  return default_context().explain(expressions...);
}

inline void sync() { default_context().sync(); }
[[nodiscard]] inline Stats stats() { return default_context().stats(); }
[[nodiscard]] inline std::string report(ReportFormat format = ReportFormat::table) {
  return default_context().report(format);
}
inline void clear_caches() { default_context().clear_caches(); }

}  // namespace keel
