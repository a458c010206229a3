// The Black-Scholes prices of European options, written once for host numbers and for Keel's expressions.
#pragma once

#include <cmath>
#include <utility>

namespace keel::bench {

/// The normal distribution function, by polynomial 26.2.17 of Abramowitz and Stegun.
template <class X>
X normal_cdf(const X& d) {
  using std::abs, std::copysign, std::exp;
  const X q = 1 / (1 + 0.2316419F * abs(d));
  const X series =
      q * (0.31938153F + q * (-0.356563782F + q * (1.781477937F + q * (-1.821255978F + q * 1.330274429F))));
  return 0.5F + copysign(0.5F - 0.39894228F * exp(-0.5F * d * d) * series, d);
}

/// The call and the put.
template <class X>
std::pair<X, X> option_prices(const X& spot, const X& strike, const X& years) {
  using std::exp, std::log, std::sqrt;
  constexpr float rate = 0.02F, volatility = 0.3F;
  const X spread = volatility * sqrt(years);
  const X d = (log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
  const X discounted = strike * exp(-rate * years);
  const X above = normal_cdf(d), exercised = normal_cdf<X>(d - spread);
  return {spot * above - discounted * exercised, discounted * (1 - exercised) - spot * (1 - above)};
}

}  // namespace keel::bench
