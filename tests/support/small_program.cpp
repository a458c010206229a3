// A program for tests to start. Its globals are made before the first context, and so are destroyed after it.
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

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

/// After work that needs none.
bool has_opened_a_library(const keel::Context& context) {
  const keel::Array<float, 2> matrix = context.run(keel::fill({300, 300}, 1.0F));
  context.run(sum(matmul(matrix, slice(matrix, 0, keel::Range{}))));
  std::ifstream maps("/proc/self/maps");
  const std::string mapped(std::istreambuf_iterator<char>(maps), {});
  return mapped.find("libcublas") != std::string::npos || mapped.find("libcufft") != std::string::npos;
}

}  // namespace

int main(int count, char** words) {
  const keel::Context& context = keel::test::context();
  expression = input * 2;
  result = context.run(expression);
  function = context.compile([](keel::ArrayExpr<int> xs) { return xs * 2; });
  const bool is_right = result.at(2) == 6;
  unread = (*function)(result);
  const std::string_view task = count > 1 ? words[1] : "";
  if (task == "look for libraries") return has_opened_a_library(context) ? 1 : 0;
  if (!task.empty()) {
    static const auto* const never_destroyed = new keel::Context(keel::test::make_context());
    const auto failed = never_destroyed->run(
        map(keel::Array<int>{1, -2}, [](auto x) { return require(x > 0, x, "mass {} is not positive", x); }));
    try {
      if (task == "read a failure") return failed.at(0);
    } catch (const keel::RequirementError&) {
      return 0;
    }
  }
  return is_right ? 0 : 1;
}
