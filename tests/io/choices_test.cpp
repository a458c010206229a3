// Enumerations, optionals and variants in NumPy files.
#include <optional>
#include <variant>

#include "io/npy_bytes.hpp"
#include "io/scratch_file.hpp"
#include "keel/keel.hpp"
#include "support/catch.hpp"

namespace keel::test {
namespace {

using Small = std::variant<std::monostate, std::int8_t, std::optional<std::uint8_t>>;
const std::string small_descr = "[('index', '|u1'), ('v1', '|i1'), ('v2', [('has_value', '|b1'), ('value', '|u1')])]";

TEST_CASE("a choice is saved as a structured type, with zeros for what it does not hold") {
  const ScratchFile file;
  const std::vector<Small> values{{}, std::int8_t{5}, std::optional<std::uint8_t>(7)};
  save_npy(file.path(), Array<Small>(values));
  CHECK_THAT(file.content(), contains(small_descr));
  CHECK(file.content().ends_with(bytes_of<char>({0, 0, 0, 0, 1, 5, 0, 0, 2, 0, 1, 7})));
  CHECK(load_npy<Small>(file.path()).to_vector() == values);
}

TEST_CASE("what a file has in the alternatives that are not held is dropped") {
  const ScratchFile file(npy(small_descr, "(2, 2)", bytes_of<char>({0, 9, 1, 9, 1, 5, 1, 9, 2, 9, 0, 9, 2, 9, 3, 7})));
  const ScratchFile again;
  save_npy(again.path(), load_npy<std::array<Small, 2>>(file.path()));
  CHECK(again.content().ends_with(bytes_of<char>({0, 0, 0, 0, 1, 5, 0, 0, 2, 0, 0, 0, 2, 0, 1, 7})));
}

TEST_CASE("an index that names no alternative is a FormatError") {
  const ScratchFile file(npy(small_descr, "(1,)", bytes_of<char>({3, 0, 0, 0})));
  CHECK_THAT(format_error([&] { load_npy<Small>(file.path()); }), contains("3 alternatives has the index 3"));
}

TEST_CASE("an index that is too large, and came past the reader, stands for the last alternative") {
  using Pair = std::variant<int, float>;
  const Array<std::tuple<std::uint8_t, int, float>> fields{{200, 1, 2}};
  const auto forged = detail::Access::make<Array<Pair>>(detail::fields_of(fields));
  CHECK(forged.at(0) == Pair(2.0F));
  const auto which = match(
      forged(0), [](auto) { return 0; }, [](auto) { return 1; });
  CHECK(Context({.device = "interpreter"}).run(which) == 1);
}

TEST_CASE("an enumeration is saved as its underlying integer") {
  enum class Level : std::int16_t { low = -1, high = 300 };
  const ScratchFile file;
  save_npy(file.path(), Array<Level>{Level::high, Level::low});
  CHECK(load_npy<std::int16_t>(file.path()).to_vector() == std::vector<std::int16_t>{300, -1});
  CHECK(load_npy<Level>(file.path()).at(1) == Level::low);
}

}  // namespace
}  // namespace keel::test
