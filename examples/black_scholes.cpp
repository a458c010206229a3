// black_scholes [PATHS]. Prices European calls by the Black-Scholes formula, and checks one by simulating its stock.
#include <numbers>

#include "harness.hpp"

namespace {

using namespace keel;

constexpr double spot = 42, rate = 0.1, volatility = 0.2, years = 0.5;

Expr<double> call_price(const Expr<double>& strike) {
  const auto normal_below = [](auto x) { return erfc(-x / std::numbers::sqrt2) / 2; };
  const double spread = volatility * std::sqrt(years);
  const auto d = (log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * normal_below(d) - strike * std::exp(-rate * years) * normal_below(d - spread);
}

/// The mean payoff and its standard error, in one pass. The random numbers are never stored.
auto simulated_price(const Expr<double>& strike, const Expr<int>& paths) {
  const auto shocks = volatility * std::sqrt(years) * random_normal<double>(paths, 2024);
  const auto stock = spot * exp((rate - volatility * volatility / 2) * years + shocks);
  const auto payoff = std::exp(-rate * years) * max(stock - strike, 0);
  return std::tuple{mean(payoff), sqrt(variance(payoff) / cast<double>(paths))};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc > 1 && argv[1][0] == '-')) return examples::usage(argv[0], "[PATHS]");
  return examples::on_device([&] {
    const int paths = argc > 1 ? examples::positive_number(argv[1]) : 1 << 24;
    const Array<double> strikes{36, 40, 44, 48};
    const auto prices = run(map(strikes, call_price));
    for (int k = 0; k < strikes.size(); ++k)
      std::printf("strike  %.0f: a call costs %.4f\n", strikes.at(k), prices.at(k));

    const auto simulate = compile(simulated_price);
    const auto [price, error] = examples::report_time([&] { return simulate(strikes.at(1), paths); });
    std::printf("strike  %.0f: %.4f +- %.4f from %d paths\n", strikes.at(1), price, error, paths);
    return examples::report_error(std::abs(price - prices.at(1)), 4 * error);
  });
}
