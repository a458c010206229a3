// CUB's kernels, in a build that has them. They load as machine code or as PTX.
#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("sorts and plain sums go to CUB on this GPU", "[cub]") {
  const Array<int> xs{3, 1, 2};
  CHECK_THAT(context().explain(sort(xs)), contains("cub, precompiled"));
  CHECK_THAT(context().explain(sum(xs)), contains("cub, precompiled"));
  CHECK(context().run(sort(xs)).to_vector() == std::vector{1, 2, 3});
  CHECK(context().run(sum(xs)) == 6);
}

}  // namespace
}  // namespace keel::test
