// Arrays in files. Any input file may be gzipped. A bad or missing one is a `FormatError` that names the path and
// the cause. So is a save that fails, which leaves the old file whole.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "keel/array.hpp"
#include "keel/detail/files.hpp"
#include "keel/error.hpp"

namespace keel {

/// Reads a NumPy `.npy` file of any version, byte order and axis order.
///
/// A stored type that converts to `T` without loss is converted; another type or rank is a `FormatError`. A struct
/// takes the fields of a structured type by name, and a tuple takes them in order.
template <class T, std::size_t R = 1>
Array<T, R> load_npy(const std::filesystem::path& path) {
  return detail::Access::make<Array<T, R>>(detail::read_npy(path, detail::describe_element<T>(), R));
}

/// What a NumPy file holds.
struct NpyDescription {
  /// As NumPy's `dtype.name`: `float32`, `int64`, `bool`, or for a structured type of 12 bytes `void96`.
  std::string type;
  std::vector<std::int64_t> shape;
};

/// Reads only the header of a NumPy `.npy` file, whose type need not be one that `load_npy` takes.
NpyDescription describe_npy(const std::filesystem::path& path);

/// Writes a NumPy `.npy` file. NumPy has no `bfloat16`, so that is written as `float32`.
template <class T, std::size_t R>
void save_npy(const std::filesystem::path& path, const Array<T, R>& array) {
  detail::write_npy(path, detail::describe_array(array));
}

/// Reads the array called `name` from a NumPy `.npz` archive, as `load_npy` would.
template <class T, std::size_t R = 1>
Array<T, R> load_npz(const std::filesystem::path& path, std::string_view name) {
  return detail::Access::make<Array<T, R>>(detail::read_npz(path, name, detail::describe_element<T>(), R));
}

/// The names of the arrays in an archive, in its order.
std::vector<std::string> list_npz(const std::filesystem::path& path);

/// An array of any element type and rank, with the name that it is to have in an archive.
class NamedArray {
 public:
  template <class T, std::size_t R>
  NamedArray(std::string name, const Array<T, R>& array)
      : name_(std::move(name)), values_(detail::describe_array(array)) {}

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  friend detail::Access;

  std::string name_;
  detail::DescribedArray values_;
};

enum class Compression : std::uint8_t { none, deflate };

/// Writes a NumPy `.npz` archive: `save_npz("state.npz", {{"grid", grid}, {"steps", steps}})`.
/// No arrays, or two of one name, are a `UsageError`.
void save_npz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays,
              Compression compression = Compression::none);

/// Writes a picture, with its first row at the top.
///
/// Bytes of rank 2 are grey. Bytes of rank 3, or `std::array`s of three bytes of rank 2, are red, green and blue. A
/// floating grid goes through a colour map, from dark blue at its least finite number to pale yellow at its greatest.
/// Infinities take the colours of those ends, NaN is magenta, and a constant grid has the middle colour. No pixels, or
/// other than three channels, are a `ShapeError`.
template <class T, std::size_t R>
auto save_png(const std::filesystem::path& path, const Array<T, R>& picture) {
  static_assert(std::same_as<T, std::uint8_t>
                    ? R == 2 || R == 3
                    : R == 2 && (detail::Floating<T> || std::same_as<T, std::array<std::uint8_t, 3>>),
                "keel: save_png takes uint8_t of rank 2 or 3, or floating numbers of rank 2; convert with keel::cast");
  detail::write_png(path, detail::describe_array(picture));
}

/// A matrix in compressed rows. Row `i` has the entries from `offsets(i)` up to `offsets(i + 1)`; entry `k` is
/// `values(k)`, in column `indices(k)`.
template <class T>
struct SparseMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Array<std::int64_t> offsets{0};
  Array<std::int32_t> indices{};
  Array<T> values{};
};

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// How `save_matrix_market` writes a matrix.
struct MatrixMarketOptions {
  /// With any but `general`, only the lower triangle is written. A matrix that lacks it is a `UsageError`.
  Symmetry symmetry = Symmetry::general;
  /// Writes where a sparse matrix has entries, and not their values.
  bool pattern = false;
};

namespace detail {

/// Gives the offsets, the indices and the fields of the values, and sets `shape`.
Values read_sparse_matrix(const std::filesystem::path& path, const ElementType& element, Shape<2>& shape);
Values read_dense_matrix(const std::filesystem::path& path, const ElementType& element);
void write_sparse_matrix(const std::filesystem::path& path, const Shape<2>& shape, const Value& offsets,
                         const Value& indices, const DescribedArray& values, MatrixMarketOptions options);
void write_dense_matrix(const std::filesystem::path& path, const DescribedArray& matrix, MatrixMarketOptions options);

template <class T>
ElementType describe_matrix_element() {
  static_assert(Primitive<T> || is_complex<T>, "keel: a Matrix Market file holds integer, real or complex numbers");
  return describe_element<T>();
}

}  // namespace detail

/// Reads a Matrix Market file, coordinate or array. Symmetry is expanded, duplicates are added, a pattern is ones,
/// stored zeros stay, and columns ascend within a row.
///
/// A floating `T` takes the nearest value. A value outside the range of `T`, a real file for an integer `T` and a
/// complex file for a real one are each a `FormatError`.
template <class T>
SparseMatrix<T> load_matrix_market(const std::filesystem::path& path) {
  Shape<2> shape{};
  const detail::Values values = detail::read_sparse_matrix(path, detail::describe_matrix_element<T>(), shape);
  const detail::Fields parts(values);
  return {shape[0], shape[1], detail::Access::make<Array<std::int64_t>>(parts.subspan(0, 1)),
          detail::Access::make<Array<std::int32_t>>(parts.subspan(1, 1)),
          detail::Access::make<Array<T>>(parts.subspan(2))};
}

/// The same matrix with every element stored. Those that the file leaves out are zero.
template <class T>
Array<T, 2> load_dense_matrix_market(const std::filesystem::path& path) {
  return detail::Access::make<Array<T, 2>>(detail::read_dense_matrix(path, detail::describe_matrix_element<T>()));
}

/// Writes a Matrix Market coordinate file. Offsets that do not fit the other arrays are a `ShapeError`, and a column
/// outside the matrix is an `IndexError`.
template <class T>
void save_matrix_market(const std::filesystem::path& path, const SparseMatrix<T>& matrix,
                        MatrixMarketOptions options = {}) {
  const Shape<2> shape{matrix.rows, matrix.columns};
  detail::write_sparse_matrix(path, shape, detail::fields_of(matrix.offsets)[0], detail::fields_of(matrix.indices)[0],
                              detail::describe_array(matrix.values, detail::describe_matrix_element<T>()), options);
}

/// Writes a Matrix Market array file.
template <class T>
void save_matrix_market(const std::filesystem::path& path, const Array<T, 2>& matrix,
                        MatrixMarketOptions options = {}) {
  detail::write_dense_matrix(path, detail::describe_array(matrix, detail::describe_matrix_element<T>()), options);
}

class FutharkReader;

namespace detail {
Values read_next(FutharkReader& reader, Type type, std::size_t rank);
}

/// Reads the values of a Futhark data file in order, whether they are text or binary.
///
/// A stored type that converts to `T` without loss is converted; another type or rank is a `FormatError`. A number
/// with no type suffix takes the type asked for, if it fits. A read that fails consumes nothing.
class FutharkReader {
 public:
  explicit FutharkReader(std::filesystem::path path);

  template <class T, std::size_t R = 1>
  Array<T, R> array() {
    static_assert(detail::Primitive<T>, "keel: a Futhark file holds numbers and bools; read each field, then zip them");
    const detail::Values values = detail::read_next(*this, detail::type_of<T>, R);
    return detail::Access::make<Array<T, R>>(detail::Fields(values));
  }

  template <class T>
  T scalar() {
    return array<T, 0>().at();
  }

  /// Whether only white space and comments are left.
  [[nodiscard]] bool at_end() const;

 private:
  friend detail::Values detail::read_next(FutharkReader& reader, detail::Type type, std::size_t rank);

  std::filesystem::path path_;
  std::string content_;
  std::size_t position_ = 0;
};

}  // namespace keel
