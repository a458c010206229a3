// Loads a file with Keel and saves it again, for oracle.py to compare with what NumPy and SciPy make of both.
//
//   keel_io_copy npy IN OUT TYPE RANK
//   keel_io_copy npz|deflate IN OUT TYPE RANK NAME
//   keel_io_copy coordinate|pattern|array IN OUT TYPE SYMMETRY
//   keel_io_copy rows IN OUT TYPE                            A SparseMatrix's members, in an archive.
#include <array>
#include <complex>
#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "keel/io.hpp"
#include "keel/struct.hpp"

namespace keel::test {

// The records of the published files, in another order.
struct Abc {
  std::int64_t c;
  float b;
  std::int32_t a;
};

struct Stable {
  double x, alpha, beta, pct, pdf, cdf;
  std::int64_t param, gamma, delta;
};

struct Inner {
  bool flag;
  std::complex<float> phase;
};

struct Nested {
  std::array<std::array<std::int16_t, 3>, 2> grid;
  Inner inner;
  std::array<Inner, 2> both;
  double größe;  // NOLINT(readability-identifier-naming): needs version 3 of the format
};

}  // namespace keel::test

KEEL_STRUCT(keel::test::Abc, c, b, a);
KEEL_STRUCT(keel::test::Stable, x, alpha, beta, pct, pdf, cdf, param, gamma, delta);
KEEL_STRUCT(keel::test::Inner, flag, phase);
KEEL_STRUCT(keel::test::Nested, grid, inner, both, größe);

namespace keel::test {
namespace {

using Arguments = std::vector<std::string>;

template <class T, std::size_t R = 0>
void copy_array(const Arguments& arguments) {
  if constexpr (R < 4) {
    if (std::stoul(arguments.at(4)) != R) return copy_array<T, R + 1>(arguments);
  }
  if (arguments[0] == "npy") return save_npy(arguments[2], load_npy<T, R>(arguments[1]));
  const std::string& name = arguments.at(5);
  save_npz(arguments[2], {{name, load_npz<T, R>(arguments[1], name)}},
           arguments[0] == "deflate" ? Compression::deflate : Compression::none);
}

template <class T>
void copy_matrix(const Arguments& arguments) {
  if (arguments[0] == "rows") {
    const auto [rows, columns, offsets, indices, values] = load_matrix_market<T>(arguments[1]);
    return save_npz(arguments[2], {{"shape", Array<std::int64_t>{rows, columns}},
                                   {"offsets", offsets},
                                   {"indices", indices},
                                   {"values", values}});
  }
  const std::map<std::string, Symmetry> symmetries{{"general", Symmetry::general},
                                                   {"symmetric", Symmetry::symmetric},
                                                   {"skew-symmetric", Symmetry::skew_symmetric},
                                                   {"hermitian", Symmetry::hermitian}};
  const MatrixMarketOptions options{.symmetry = symmetries.at(arguments.at(4)), .pattern = arguments[0] == "pattern"};
  if (arguments[0] == "array") {
    return save_matrix_market(arguments[2], load_dense_matrix_market<T>(arguments[1]), options);
  }
  save_matrix_market(arguments[2], load_matrix_market<T>(arguments[1]), options);
}

using Copiers = std::map<std::string, void (*)(const Arguments&)>;

void copy(const Arguments& arguments) {
  const Copiers arrays{{"b1", copy_array<bool>},
                       {"i1", copy_array<std::int8_t>},
                       {"i2", copy_array<std::int16_t>},
                       {"i4", copy_array<std::int32_t>},
                       {"i8", copy_array<std::int64_t>},
                       {"u1", copy_array<std::uint8_t>},
                       {"u2", copy_array<std::uint16_t>},
                       {"u4", copy_array<std::uint32_t>},
                       {"u8", copy_array<std::uint64_t>},
                       {"f2", copy_array<half>},
                       {"f4", copy_array<float>},
                       {"f8", copy_array<double>},
                       {"c8", copy_array<std::complex<float>>},
                       {"c16", copy_array<std::complex<double>>},
                       {"Abc", copy_array<Abc>},
                       {"Stable", copy_array<Stable>},
                       {"Nested", copy_array<Nested>},
                       {"tuple", copy_array<std::tuple<std::uint8_t, double>>},
                       {"triple", copy_array<std::array<float, 3>>}};
  const Copiers matrices{
      {"i8", copy_matrix<std::int64_t>}, {"f8", copy_matrix<double>}, {"c16", copy_matrix<std::complex<double>>}};
  const bool is_array = arguments.at(0).starts_with("np") || arguments[0] == "deflate";
  (is_array ? arrays : matrices).at(arguments.at(3))(arguments);
}

}  // namespace
}  // namespace keel::test

int main(int argc, char** argv) try { keel::test::copy({argv + 1, argv + argc}); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
