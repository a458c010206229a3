// A user's program: it computes on the best device, and catches an error thrown inside the library.
#include <iostream>
#include <keel/keel.hpp>

int main() {
  const keel::Array<float> xs{1, 2, 3}, ys{4, 5, 6};
  const float dot = keel::run(keel::sum(xs * ys));
  std::cout << "dot = " << dot << " on " << keel::default_context().device().id << '\n';
  try {
    keel::run(xs(3));
  } catch (const keel::IndexError&) {
    return dot == 1 * 4 + 2 * 5 + 3 * 6 ? 0 : 1;
  }
  return 1;
}
