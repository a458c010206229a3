// A program for tests to start. Its globals are made before the first context, and so are destroyed after it.
#include <optional>

#include "keel/keel.hpp"
#include "support/device.hpp"

namespace {

// NOLINTBEGIN(cert-err58-cpp, cppcoreguidelines-avoid-non-const-global-variables): they are what is tested
const keel::Array<int> input{1, 2, 3};
keel::ArrayExpr<int> expression;
keel::Array<int> result;
keel::Array<int> unread;
std::optional<keel::Function<keel::Array<int>(keel::Array<int>)>> function;
// NOLINTEND(cert-err58-cpp, cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

int main() {
  const keel::Context& context = keel::test::context();
  expression = input * 2;
  result = context.run(expression);
  function = context.compile([](keel::ArrayExpr<int> xs) { return xs * 2; });
  const bool is_right = result.at(2) == 6;
  unread = (*function)(result);
  return is_right ? 0 : 1;
}
