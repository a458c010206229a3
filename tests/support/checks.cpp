#include "support/checks.hpp"

namespace keel::test {

void check_context_works() { CHECK(gives(gather(Array<int>{10, 20, 30}, Array<int>{2, 0}), {30, 10})); }

}  // namespace keel::test
