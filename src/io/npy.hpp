// The parts of the reader and writer for NumPy's format: a magic string, a version, the length of the header, the
// header as a Python dictionary, and the elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/elements.hpp"
#include "keel/detail/files.hpp"
#include "support/input.hpp"

namespace keel::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

/// Elements that must be rearranged pass through a buffer of this size, which stays in the cache.
inline constexpr std::int64_t chunk_bytes = 1 << 18;

/// A stored type, or a field of a structured one.
struct Dtype {
  std::string code{};  // Such as `<f4`. A structured type has none.
  char kind = 0;       // The letter in the code.
  bool is_big_endian = false;
  std::int64_t size = 0;  // In bytes, of one item.
  std::vector<Dtype> fields{};

  std::string name{};
  std::int64_t offset = 0;
  std::vector<std::int64_t> shape{};  // Of a field that is itself an array.
};

struct Header {
  Dtype dtype;
  bool is_fortran_order;
  std::vector<std::int64_t> shape;
  std::int64_t data_bytes;
};

/// Of a file whose elements follow as plain bytes, and of any file: Python objects follow as a pickle.
Header read_header(Input& input);
Header read_any_header(Input& input);

/// Where one field of the array asked for lies in a stored element.
struct Source {
  Type wanted;
  std::optional<Type> stored{};  // None for the imaginary part of a real number.
  bool is_big_endian = false;
  std::int64_t offset = 0;
};

/// The distance in bytes between neighbours along each axis.
std::vector<std::int64_t> strides_of(std::span<const std::int64_t> shape, std::int64_t item_size,
                                     bool is_fortran_order);

/// A source for each field of `element`. A type or rank that does not serve is a `FormatError`.
std::vector<Source> match(const Header& header, const ElementType& element, std::size_t rank, const Input& input);

/// Given the extent of the first axis, the first of the rows to read, and their number.
using RowChoice = std::function<std::pair<std::int64_t, std::int64_t>(std::int64_t)>;

Values read_array(Input& input, const ElementType& element, std::size_t rank, const RowChoice& choose_rows = {});

/// The bytes of an array's file, a piece at a time.
class Encoder {
 public:
  /// Brings the array to the host, and throws what its computation met. Nothing else here throws.
  explicit Encoder(const DescribedArray& array);

  [[nodiscard]] std::int64_t size() const { return std::ssize(header_) + count_ * record_size_; }

  /// Up to `most` further bytes, valid until the next call. Empty at the end.
  std::string_view next(std::size_t most = std::string_view::npos);

 private:
  std::string_view next_piece();

  std::string header_;
  std::vector<HostField> fields_;
  std::int64_t count_;
  std::int64_t record_size_ = 0;
  std::vector<char> chunk_;

  bool has_given_header_ = false;
  std::int64_t given_ = 0;
  std::string_view piece_;
};

}  // namespace keel::detail::npy
