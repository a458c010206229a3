// Writes a Matrix Market file. A floating value gets the shortest digits that give it exactly as a `double`, which is
// how other programs read it. Everything is checked before the file is touched.
#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <string>

#include "io/elements.hpp"
#include "io/sparse.hpp"
#include "keel/error.hpp"
#include "support/output.hpp"

namespace keel::detail {
namespace matrix_market {
namespace {

std::string_view name_of(Symmetry symmetry) { return symmetry_names.at(static_cast<std::size_t>(symmetry)); }

template <class Failure>
[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view what) {
  throw Failure(fmt::format("{}: save_matrix_market of {}", path.string(), what));
}

template <class Wide>
std::vector<Wide> widen(Fields fields) {
  std::vector<Wide> numbers(static_cast<std::size_t>(stored_size(fields[0])));
  if (numbers.empty()) return numbers;
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const Type wide = field_types<Wide>[k];
    char* first = reinterpret_cast<char*>(numbers.data()) + k * size_of(wide);
    convert(field_to_save(fields[k]).from(0), {wide, first, sizeof(Wide)}, std::ssize(numbers));
  }
  return numbers;
}

/// As `==`, but NaN equals NaN.
template <class Wide>
bool is_same(Wide a, Wide b) {
  if constexpr (is_complex<Wide>) {
    return is_same(a.real(), b.real()) && is_same(a.imag(), b.imag());
  } else {
    return a == b || (std::isnan(a) && std::isnan(b));
  }
}

template <class Wide>
class Writer {
 public:
  Writer(const std::filesystem::path& path, const Shape<2>& shape, MatrixMarketOptions options)
      : path_(path), shape_(shape), symmetry_(options.symmetry), is_pattern_(options.pattern) {
    // The format keeps this word for complex values. For any others it means the same as `symmetric`.
    if (symmetry_ == Symmetry::hermitian && (is_pattern_ || !is_complex<Wide>)) symmetry_ = Symmetry::symmetric;
    if (is_pattern_ && symmetry_ == Symmetry::skew_symmetric) refuse<UsageError>(path, "a pattern as skew-symmetric");
    if (std::min(shape[0], shape[1]) < 0 || std::max(shape[0], shape[1]) > max_extent) {
      refuse<ShapeError>(path, fmt::format("a matrix of {} by {}", shape[0], shape[1]));
    }
    if (symmetry_ != Symmetry::general && shape[0] != shape[1]) {
      refuse<UsageError>(path, fmt::format("a matrix of {} by {} as {}", shape[0], shape[1], name_of(symmetry_)));
    }
  }

  void write_dense(const std::vector<Wide>& values) {
    if (is_pattern_) refuse<UsageError>(path_, "a dense matrix as a pattern");
    const auto at = [&](std::int64_t i, std::int64_t j) { return values[i * shape_[1] + j]; };
    for (std::int64_t i = 0; symmetry_ != Symmetry::general && i < shape_[0]; ++i) {
      for (std::int64_t j = 0; j <= i; ++j) check_mirror(i, j, at(i, j), at(j, i));
    }
    write("array", fmt::format("{} {}", shape_[0], shape_[1]), [&](const auto& end_line) {
      for (std::int64_t j = 0; j < shape_[1]; ++j) {
        for (std::int64_t i = first_stored_row(j, symmetry_); i < shape_[0]; ++i) {
          print(at(i, j));
          end_line();
        }
      }
    });
  }

  void write_sparse(const std::vector<std::int64_t>& offsets, const std::vector<std::int32_t>& indices,
                    const std::vector<Wide>& values) {
    std::vector<Entry<Wide>> entries = entries_of(offsets, indices, values);
    if (symmetry_ != Symmetry::general) keep_lower_triangle(entries);
    write("coordinate", fmt::format("{} {} {}", shape_[0], shape_[1], entries.size()), [&](const auto& end_line) {
      for (const Entry<Wide>& entry : entries) {
        fmt::format_to(fmt::appender(text_), "{} {}{}", entry.row + 1L, entry.column + 1L, is_pattern_ ? "" : " ");
        if (!is_pattern_) print(entry.value);
        end_line();
      }
    });
  }

 private:
  [[nodiscard]] std::vector<Entry<Wide>> entries_of(const std::vector<std::int64_t>& offsets,
                                                    const std::vector<std::int32_t>& indices,
                                                    const std::vector<Wide>& values) const {
    if (indices.size() != values.size()) {
      refuse<ShapeError>(path_, fmt::format("{} indices and {} values", indices.size(), values.size()));
    }
    if (std::ssize(offsets) != shape_[0] + 1 || offsets.front() != 0 || offsets.back() != std::ssize(values) ||
        !std::ranges::is_sorted(offsets)) {
      refuse<ShapeError>(path_, fmt::format("{} rows, which need {} offsets that rise from 0 to {}", shape_[0],
                                            shape_[0] + 1, values.size()));
    }
    std::vector<Entry<Wide>> entries;
    entries.reserve(values.size());
    for (std::int64_t row = 0; row < shape_[0]; ++row) {
      for (std::int64_t k = offsets[row]; k < offsets[row + 1]; ++k) {
        if (indices[k] < 0 || indices[k] >= shape_[1]) {
          refuse<IndexError>(path_, fmt::format("an entry at [{}, {}], outside a matrix of {} by {}", row, indices[k],
                                                shape_[0], shape_[1]));
        }
        entries.push_back({static_cast<std::int32_t>(row), indices[k], is_pattern_ ? Wide{1} : values[k]});
      }
    }
    return entries;
  }

  void check_mirror(std::int64_t i, std::int64_t j, Wide value, Wide opposite) const {
    if (const auto expected = mirror(value, symmetry_); expected && is_same(*expected, opposite)) return;
    refuse<UsageError>(path_, fmt::format("a matrix that is not {} at [{}, {}]", name_of(symmetry_), i, j));
  }

  void keep_lower_triangle(std::vector<Entry<Wide>>& entries) const {
    sort_and_add(entries, shape_[0], [this](const Entry<Wide>& entry) {
      refuse<ArithmeticError>(path_, fmt::format("entries at [{}, {}] whose sum overflows", entry.row, entry.column));
    });
    std::vector<std::int64_t> offsets(static_cast<std::size_t>(shape_[0]) + 1);
    find_row_offsets(entries, offsets);
    for (const Entry<Wide>& entry : entries) {
      const auto last = entries.begin() + offsets[entry.column + 1L];
      const auto found =
          std::ranges::lower_bound(entries.begin() + offsets[entry.column], last, entry.row, {}, &Entry<Wide>::column);
      const bool is_stored = found != last && found->column == entry.row;
      check_mirror(entry.row, entry.column, entry.value, is_stored ? found->value : Wide{});
    }
    std::erase_if(entries,
                  [this](const Entry<Wide>& entry) { return entry.row < first_stored_row(entry.column, symmetry_); });
  }

  void print(Wide value) {
    if constexpr (is_complex<Wide>) {
      fmt::format_to(fmt::appender(text_), "{} {}", value.real(), value.imag());
    } else {
      fmt::format_to(fmt::appender(text_), "{}", value);
    }
  }

  /// `print_entries` prints into `text_`, and calls its argument after each line.
  void write(std::string_view format, std::string_view sizes, const auto& print_entries) {
    const char* field = is_pattern_           ? "pattern"
                        : is_complex<Wide>    ? "complex"
                        : std::integral<Wide> ? "integer"
                                              : "real";
    write_file(path_, [&](const Sink& sink) {
      sink(fmt::format("%%MatrixMarket matrix {} {} {}\n{}\n", format, field, name_of(symmetry_), sizes));
      const auto flush = [&] {
        sink({text_.data(), text_.size()});
        text_.clear();
      };
      print_entries([&] {
        constexpr std::size_t chunk_bytes = 1 << 18;
        text_.push_back('\n');
        if (text_.size() >= chunk_bytes) flush();
      });
      flush();
    });
  }

  const std::filesystem::path& path_;
  Shape<2> shape_;
  Symmetry symmetry_;
  bool is_pattern_;
  fmt::memory_buffer text_;
};

}  // namespace
}  // namespace matrix_market

void write_sparse_matrix(const std::filesystem::path& path, const Shape<2>& shape, const Value& offsets,
                         const Value& indices, const DescribedArray& values, MatrixMarketOptions options) {
  using matrix_market::widen;
  matrix_market::visit_wide(values.element, [&]<class Wide>(Wide) {
    matrix_market::Writer<Wide>(path, shape, options)
        .write_sparse(widen<std::int64_t>({&offsets, 1}), widen<std::int32_t>({&indices, 1}),
                      widen<Wide>(values.fields));
  });
}

void write_dense_matrix(const std::filesystem::path& path, const DescribedArray& matrix, MatrixMarketOptions options) {
  matrix_market::visit_wide(matrix.element, [&]<class Wide>(Wide) {
    matrix_market::Writer<Wide>(path, {matrix.shape[0], matrix.shape[1]}, options)
        .write_dense(matrix_market::widen<Wide>(matrix.fields));
  });
}

}  // namespace keel::detail
