// Reads a Matrix Market file in three steps: its lines become entries, with their mirror images; those are sorted and
// their duplicates added; and the values are narrowed to the type asked for.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>
#include <utility>

#include "io/elements.hpp"
#include "io/matrix_market_text.hpp"
#include "io/sparse.hpp"
#include "ir/word.hpp"
#include "keel/error.hpp"
#include "support/host_memory.hpp"
#include "support/input.hpp"
#include "support/text.hpp"
#include "support/utility.hpp"

namespace keel::detail {
namespace matrix_market {
namespace {

template <class Wide>
struct Matrix {
  Shape<2> shape;
  std::vector<Entry<Wide>> entries;
};

std::int32_t read_index(const Lines& lines, std::size_t k, std::int64_t extent) {
  std::int64_t index = 0;
  lines.parse(k, index);
  if (index < 1 || index > extent) {
    lines.fail(fmt::format("{} {} is outside 1 to {}", k == 0 ? "row" : "column", index, extent));
  }
  return static_cast<std::int32_t>(index - 1);
}

/// The value that starts at word `k`.
template <class Wide>
Wide read_value(const Lines& lines, std::size_t k, Field field) {
  if (field == Field::pattern) return 1;
  if constexpr (is_complex<Wide>) {
    return {read_value<double>(lines, k, field), field == Field::complex ? read_value<double>(lines, k + 1, field) : 0};
  } else {
    Wide value{};
    lines.parse(k, value);
    return value;
  }
}

/// With a symmetry, the format stores the lower triangle alone. An entry above the diagonal has only one meaning too,
/// unless its mirror image is also there: that may be a duplicate to add, or the whole matrix under the wrong banner.
/// Among `entries`, each that is off the diagonal is followed by the image that was made of it.
template <class Wide>
void refuse_both_triangles(const std::filesystem::path& path, const std::vector<Entry<Wide>>& entries) {
  const auto each_stored = [&](const auto& visit) {
    for (std::size_t k = 0; k < entries.size(); k += entries[k].row == entries[k].column ? 1 : 2)
      visit(entries[k].row, entries[k].column);
  };
  std::vector<std::pair<std::int32_t, std::int32_t>> above;
  each_stored([&](std::int32_t row, std::int32_t column) {
    if (row < column) above.emplace_back(row, column);
  });
  std::ranges::sort(above);
  each_stored([&](std::int32_t row, std::int32_t column) {
    if (row <= column || !std::ranges::binary_search(above, std::pair(column, row))) return;
    fail_in(path.string(), fmt::format("row {0}, column {1} and row {1}, column {0} both have an entry. If the file "
                                       "holds the whole matrix, its banner must say 'general'",
                                       row + 1L, column + 1L));
  });
}

template <class Wide>
Matrix<Wide> read_entries(const std::filesystem::path& path, Type type) {
  Lines lines(path);
  const Banner banner = read_banner(lines);
  const auto [is_dense, field, symmetry] = banner;
  if ((field == Field::complex && !is_complex<Wide>) || (field == Field::real && std::integral<Wide>)) {
    lines.fail("the file " +
               lossy_conversion_text(field == Field::real ? "real data" : "complex data", ir::name_of(type)));
  }
  const Sizes sizes = read_sizes(lines, banner);

  const std::size_t index_words = is_dense ? 0 : 2;
  const std::size_t value_words = field == Field::pattern ? 0 : field == Field::complex ? 2 : 1;
  const std::string meaning = fmt::format("{}{}", is_dense ? "" : "a row, a column and ",
                                          std::array{"no value", "one value", "two values"}[value_words]);
  std::vector<Entry<Wide>> entries;
  std::int64_t next_row = first_stored_row(0, symmetry);
  std::int64_t next_column = 0;
  for (std::int64_t k = 0; k < sizes.entries; ++k) {
    if (!lines.advance()) lines.fail(fmt::format("the file ends after {} of its {} entries", k, sizes.entries));
    lines.expect_words(index_words + value_words, meaning);
    if (is_dense && next_row == sizes.rows) next_row = first_stored_row(++next_column, symmetry);
    const auto row = is_dense ? static_cast<std::int32_t>(next_row++) : read_index(lines, 0, sizes.rows);
    const auto column = is_dense ? static_cast<std::int32_t>(next_column) : read_index(lines, 1, sizes.columns);
    const auto value = read_value<Wide>(lines, index_words, field);
    entries.push_back({row, column, value});
    if (symmetry == Symmetry::skew_symmetric && row == column && value != Wide{})
      lines.fail("a skew-symmetric matrix has only zeros on its diagonal");
    if (symmetry == Symmetry::general || row == column) continue;
    const std::optional<Wide> opposite = mirror(value, symmetry);
    if (!opposite) lines.fail(fmt::format("the negative of this entry does not fit in {}", ir::name_of(type)));
    entries.push_back({column, row, *opposite});
  }
  if (lines.advance()) {
    lines.fail(fmt::format("expected the end after {} entries, found {}", sizes.entries, quote(lines.text())));
  }
  if (symmetry != Symmetry::general) refuse_both_triangles(path, entries);
  return {{sizes.rows, sizes.columns}, std::move(entries)};
}

/// Stores `value` as a `type`. False if it is outside that type's range.
template <class Real>
bool narrow(Real value, Type type, void* field, std::int64_t position) {
  const ir::Word word = ir::cast_word(type_of<Real>, type, ir::to_word(value));
  ir::store_word(type, field, position, word);
  const auto back = ir::from_word<Real>(ir::cast_word(type, type_of<Real>, word));
  if constexpr (std::integral<Real>) {
    return back == value || type == Type::boolean;
  } else {
    return std::isinf(back) == std::isinf(value);
  }
}

template <class Wide>
class Reader {
 public:
  Reader(const std::filesystem::path& path, Type type)
      : path_(path), type_(type), matrix_(read_entries<Wide>(path, type)) {}

  Values sparse(Shape<2>& shape) {
    shape = matrix_.shape;
    add_duplicates();
    const std::array bounds{shape[0] + 1};
    const std::shared_ptr<void> starts = allocate_field(bounds[0], Type::i64);
    find_row_offsets(matrix_.entries, {static_cast<std::int64_t*>(starts.get()), static_cast<std::size_t>(bounds[0])});
    const Values offsets = to_values(bounds, Type::i64, {starts});
    const Values indices =
        store_vector(std::array{std::ssize(matrix_.entries)}, collect(matrix_.entries, &Entry<Wide>::column), {});
    const auto fields = allocate(std::ssize(matrix_.entries));
    std::int64_t position = 0;
    for (const Entry<Wide>& entry : matrix_.entries) put(entry, fields, position++);
    return joined(offsets, indices, to_values(std::array{position}, type_, fields));
  }

  Values dense() {
    const std::int64_t count = element_count(matrix_.shape, {});
    const auto fields = allocate(count);
    for (const auto& field : fields) std::memset(field.get(), 0, static_cast<std::size_t>(count * size_of(type_)));
    add_duplicates();
    for (const Entry<Wide>& entry : matrix_.entries) put(entry, fields, entry.row * matrix_.shape[1] + entry.column);
    return to_values(matrix_.shape, type_, fields);
  }

 private:
  using Memory = std::vector<std::shared_ptr<void>>;

  [[noreturn]] void fail_to_fit(const Entry<Wide>& entry) const {
    fail_in(path_.string(), fmt::format("the value at row {}, column {} does not fit in {}", entry.row + 1L,
                                        entry.column + 1L, ir::name_of(type_)));
  }

  void add_duplicates() {
    sort_and_add(matrix_.entries, matrix_.shape[0], [this](const Entry<Wide>& entry) { fail_to_fit(entry); });
  }

  [[nodiscard]] Memory allocate(std::int64_t count) const {
    Memory fields(field_count<Wide>);
    for (auto& field : fields) field = allocate_field(count, type_);
    return fields;
  }

  void put(const Entry<Wide>& entry, const Memory& fields, std::int64_t position) const {
    bool fits = false;
    if constexpr (is_complex<Wide>) {
      fits = narrow(entry.value.real(), type_, fields[0].get(), position) &&
             narrow(entry.value.imag(), type_, fields[1].get(), position);
    } else {
      fits = narrow(entry.value, type_, fields[0].get(), position);
    }
    if (!fits) fail_to_fit(entry);
  }

  static Values to_values(std::span<const std::int64_t> shape, Type type, const Memory& fields) {
    const std::vector<std::shared_ptr<const void>> data(fields.begin(), fields.end());
    return store(shape, static_cast<std::size_t>(element_count(shape, {})), std::vector(data.size(), type), data, {});
  }

  const std::filesystem::path& path_;
  Type type_;
  Matrix<Wide> matrix_;
};

/// A short file may rightly describe a matrix of billions of rows, and each takes memory.
Values read_with(const std::filesystem::path& path, const ElementType& element, const auto& finish) try {
  return visit_wide(element, [&]<class Wide>(Wide) { return finish(Reader<Wide>(path, element.type)); });
} catch (const std::bad_alloc&) {
  throw OutOfMemory(fmt::format("{}: the matrix does not fit in host memory", path.string()));
}

}  // namespace
}  // namespace matrix_market

Values read_sparse_matrix(const std::filesystem::path& path, const ElementType& element, Shape<2>& shape) {
  return matrix_market::read_with(path, element, [&](auto reader) { return reader.sparse(shape); });
}

Values read_dense_matrix(const std::filesystem::path& path, const ElementType& element) {
  return matrix_market::read_with(path, element, [](auto reader) { return reader.dense(); });
}

}  // namespace keel::detail
