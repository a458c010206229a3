// describe_npy.
#include "io/npy_bytes.hpp"
#include "io/scratch_file.hpp"
#include "support/catch.hpp"

namespace keel::test {
namespace {

using Extents = std::vector<std::int64_t>;

NpyDescription described(std::string_view content) { return describe_npy(ScratchFile(content).path()); }

TEST_CASE("describe_npy names a type as NumPy's dtype.name does") {
  const std::vector<std::pair<std::string, std::string>> names{
      {"'|b1'", "bool"},        {"'|i1'", "int8"},     {"'>u8'", "uint64"},
      {"'<f2'", "float16"},     {"'d'", "float64"},    {"'<f16'", "float128"},
      {"'<c8'", "complex64"},   {"'|S10'", "bytes80"}, {"'|S0'", "bytes"},
      {"'<U3'", "str96"},       {"'|V2'", "void16"},   {"'<M8[ns]'", "datetime64[ns]"},
      {"'<m8'", "timedelta64"}, {"'|O'", "object"},    {"[('x', '<f4'), ('y', '<i2', (4,))]", "void96"}};
  for (const auto& [descr, name] : names) CHECK(described(npy(descr, "(0,)")).type == name);
}

TEST_CASE("describe_npy gives the shape from the header alone") {
  CHECK(described(npy("'<f4'", "()")).shape.empty());
  CHECK(described(gzipped(npy("'<f4'", "(1000000, 0, 3)"))).shape == Extents{1'000'000, 0, 3});
  CHECK(described(npy_with_header("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3)}", "")).shape ==
        Extents{2, 3});
}

TEST_CASE("describe_npy refuses what is no NumPy file") {
  CHECK_THAT(format_error([] { described("1 2 3"); }), contains("not a NumPy file"));
  CHECK_THAT(format_error([] { describe_npy("/no/such.npy"); }), contains("/no/such.npy"));
}

}  // namespace
}  // namespace keel::test
