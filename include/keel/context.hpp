// Running expressions: on a Context, or with the free functions on the default one.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/config.hpp"
#include "keel/function.hpp"

namespace keel {

class Context;

namespace detail {

class Session;

Session& session_of(const Context& context);

template <class... Xs>
Values root_values(Location source, const Xs&... xs) {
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

  /// An `ArrayExpr` gives an `Array`, without waiting for the device; an `Expr<T>` gives a host `T`; a tuple gives a
  /// tuple. An error is thrown here or, at the latest, at the first read of a result.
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
  /// `ShapeError`. Host memory is filled when this returns. CUDA memory is filled in the order of the context's stream,
  /// and `sync` throws the errors that come later.
  template <class Place, detail::Operand X>
  void run_into(const Place& place, const X& expression, detail::Location source = detail::here()) const {
    run_values_into(detail::root_values(source, expression),
                    detail::places_for<detail::computed_t<detail::state_t<X>>>(place), source);
  }

  /// Traces `f` once. Its parameters are spelled `ArrayExpr<T, R>` or `Expr<T>`.
  template <class F>
  auto compile(F f, detail::Location source = detail::here()) const {
    static_assert(detail::HasSignature<F>,
                  "keel: spell the parameters of a compiled function as ArrayExpr<T, R> or Expr<T>, not auto");
    return compile_as(f, std::type_identity<decltype(std::function{f})>{}, source);
  }

  /// How the expressions would run: the kernels, what was fused into each, the buffers and the source lines.
  template <detail::Operand... Xs>
  [[nodiscard]] std::string explain(const Xs&... expressions) const {
    return explain_values(detail::root_values({}, expressions...));
  }

  /// Waits for the device, and throws the first of the calling thread's errors that no read has reported.
  void sync() const;

  [[nodiscard]] Stats stats() const;

  /// A table of the device, the kernels launched so far, and the memory.
  [[nodiscard]] std::string report() const;

  /// Drops the plans and kernels held in memory, and gives unused memory back to the device.
  void clear_caches() const;

  [[nodiscard]] const DeviceInfo& device() const;

  /// For Keel's own tests, which supply devices of their own.
  explicit Context(std::shared_ptr<detail::Session> session) : session_(std::move(session)) {}

 private:
  friend detail::Session& detail::session_of(const Context& context);

  template <class F, class Result, class... Parameters>
  auto compile_as(F& f, std::type_identity<std::function<Result(Parameters...)>> /*signature*/,
                  detail::Location source) const {
    using State = detail::state_t<Result>;
    static_assert((std::same_as<std::remove_cvref_t<Parameters>, detail::state_t<Parameters>> && ...),
                  "keel: spell the parameters of a compiled function as ArrayExpr<T, R> or Expr<T>");
    const std::array<detail::ParameterType, sizeof...(Parameters)> types{
        type_of_parameter<detail::state_t<Parameters>>()...};
    const auto body = [&](detail::Fields values) {
      return detail::state_values<State>(detail::call<detail::state_t<Parameters>...>(f, values), source);
    };
    return Function<detail::computed_t<State>(detail::computed_t<detail::state_t<Parameters>>...)>(
        compile_values(types, body, source));
  }

  template <class X>
  static detail::ParameterType type_of_parameter() {
    return {detail::field_types<detail::unwrap_t<X>>, detail::rank_of<X>, detail::ArrayLike<X>};
  }

  [[nodiscard]] detail::Values run_values(detail::Fields roots, detail::Location source) const;
  void run_values_into(detail::Fields roots, std::span<const detail::Foreign> places, detail::Location source) const;
  [[nodiscard]] std::string explain_values(detail::Fields roots) const;
  [[nodiscard]] std::shared_ptr<const detail::Program> compile_values(std::span<const detail::ParameterType> parameters,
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

template <detail::Operand... Xs>
[[nodiscard]] std::string explain(const Xs&... expressions) {
  return default_context().explain(expressions...);
}

inline void sync() { default_context().sync(); }
[[nodiscard]] inline Stats stats() { return default_context().stats(); }
[[nodiscard]] inline std::string report() { return default_context().report(); }
inline void clear_caches() { default_context().clear_caches(); }

}  // namespace keel
