// A user's dot product in Keel.
#include <keel/keel.hpp>

float dot_product(const keel::Array<float>& xs, const keel::Array<float>& ys) { return keel::run(keel::sum(xs * ys)); }
