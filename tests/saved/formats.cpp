// What users have stored must open in every later release.
#include <sstream>

#include "ir/op_table.hpp"
#include "saved/everything.hpp"
#include "support/folder.hpp"

namespace keel::test {
namespace {

const std::filesystem::path format_1 = KEEL_FIXTURES "/format_1";

TEST_CASE("a program of format 1 runs") { check_everything(context().load<Everything>(format_1 / "everything.keel")); }

TEST_CASE("a program of format 2 runs") {
  // It zeroes one row, and then sets columns 0 and 2 to ten times the argument's columns 1 and 2.
  const auto updates = context().load<Array<int, 2>(Array<int, 2>, int)>(KEEL_FIXTURES "/format_2/updates.keel");
  const Array<int, 2> grid({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(compare(updates(grid, 1), Array<int, 2>({2, 3}, {20, 2, 30, 50, 0, 60})));
  CHECK_THROWS_AS(read_back(updates(grid, 2)), IndexError);
}

TEST_CASE("a program of format 2 with calls runs") {
  // It gives the cube of a matrix by `einsum`, and the `irfft` of twice the `rfft` of that, over both axes.
  using Matrix = Array<double, 2>;
  const auto calls = context().load<std::tuple<Matrix, Matrix>(Matrix)>(KEEL_FIXTURES "/format_2/calls.keel");
  CHECK(compare(calls(Matrix{{1, 2}, {3, 4}}), std::tuple{Matrix{{37, 54}, {81, 118}}, Matrix{{74, 108}, {162, 236}}},
                {.relative = 1e-14}));
}

TEST_CASE("a tuning file of format 1 sets every size that there was") {
  const auto sizes = load_tuning(format_1 / "sizes.tuning");
  CHECK(sizes.at("fold.group_size") == 64);
  std::size_t set = 0;
  for (const SizeInfo& size : make_context({.tuning_file = format_1 / "sizes.tuning"}).sizes()) {
    if (!sizes.contains(size.name)) continue;
    CHECK(size.requested == sizes.at(size.name));
    ++set;
  }
  CHECK(set == sizes.size());
}

TEST_CASE("the sizes of format 1 whose kernels are gone go to their successors, or are dropped") {
  const Folder folder;
  const auto old = folder.write(
      "old", "siblings.group_size=64\nsiblings.num_groups=9\npermute_private.num_groups=7\nrows.group_size=32\n");
  CHECK(load_tuning(old) ==
        std::map<std::string, int64_t>{{"permute_private.group_size", 64}, {"permute_private.num_groups", 7}});
  CHECK(load_tuning(format_1 / "sizes.tuning").size() == 88 - 11);
}

TEST_CASE("each operation of format 1 still has its name, and no other has it") {
  std::istringstream names(content_of(format_1 / "operations.txt"));
  int count = 0;
  for (std::string name; names >> name; ++count) {
    int holders = 0;
    for (int op = 0; op <= static_cast<int>(detail::Op::result); ++op)
      holders += detail::ir::info(static_cast<detail::Op>(op)).name == name ? 1 : 0;
    CAPTURE(name);
    CHECK(holders == 1);
  }
  CHECK(count == 88);
}

}  // namespace
}  // namespace keel::test
