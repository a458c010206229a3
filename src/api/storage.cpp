// The values of an Array: terms that hold a storage, with constant extents.
#include "keel/detail/storage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>
#include <utility>

#include "api/session.hpp"
#include "keel/array.hpp"
#include "runtime/ranks/watchdog.hpp"
#include "support/host_memory.hpp"
#include "trace/library.hpp"

namespace keel::detail {
namespace {

std::int64_t extent_of(const Value& extent) {
  return ir::from_word<std::int64_t>(trace::constant_of(extent)->immediate);
}

void print_part(std::ostream& out, Fields array, std::span<const std::shared_ptr<const void>> data,
                std::span<const std::int64_t> shape, std::int64_t& next) {
  if (shape.empty()) {
    std::vector<std::string> fields;
    for (std::size_t k = 0; k < array.size(); ++k) {
      const Type type = trace::type_of(array[k]);
      fields.push_back(ir::to_string(type, ir::load_word(type, data[k].get(), next)));
    }
    out << (fields.size() == 1 ? fields[0] : fmt::format("({})", fmt::join(fields, ", ")));
    ++next;
    return;
  }
  out << '[';
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) out << ", ";
    print_part(out, array, data, shape.subspan(1), next);
  }
  out << ']';
}

}  // namespace

runtime::Storage& storage_of(const Value& value) { return *value.term()->as<trace::Stored>()->storage; }
std::vector<std::int64_t> stored_shape(const Value& value) { return collect(value.term()->shape(), extent_of); }

Values hold(std::vector<runtime::Result> results) {
  Values values;
  values.reserve(results.size());
  Values shape;
  for (runtime::Result& result : results) {
    if (!std::ranges::equal(shape, result.shape, {}, extent_of)) {
      shape = collect(result.shape,
                      [](std::int64_t extent) { return trace::literal(Type::i64, ir::to_word(extent), true); });
    }
    values.push_back(trace::make_free(trace::Stored{std::move(result.storage)}, result.type, shape));
  }
  return values;
}

Values store(std::span<const std::int64_t> shape, std::size_t count, std::span<const Type> types,
             std::span<const std::shared_ptr<const void>> data, Location source) {
  const auto size = static_cast<std::int64_t>(count);
  double product = 1;
  for (const std::int64_t extent : shape)
    product *= extent < 0 ? std::numeric_limits<double>::quiet_NaN() : static_cast<double>(extent);
  if (product != static_cast<double>(size)) {
    fail(ErrorKind::shape, source,
         fmt::format("an array of shape [{}] cannot be made of {} values", fmt::join(shape, ", "), count));
  }
  std::vector<runtime::Result> fields;
  for (std::size_t k = 0; k < types.size(); ++k) {
    fields.push_back({types[k], joined(shape), std::make_shared<runtime::Storage>(data[k], size * size_of(types[k]))});
  }
  return hold(std::move(fields));
}

void measure_list(std::span<std::int64_t> shape, std::size_t axis, std::size_t length, Location source) {
  if (shape[axis] == unknown_extent) shape[axis] = static_cast<std::int64_t>(length);
  if (std::cmp_equal(shape[axis], length)) return;
  fail(ErrorKind::shape, source,
       fmt::format("the braces of this array are ragged: axis {} has {} items in one list and {} in another. To give a "
                   "shape and its values, use parentheses, as in Array<int, 2>({{2, 2}}, {{1, 2, 3, 4}}).",
                   axis, shape[axis], length));
}

std::int64_t stored_extent(const Value& value, std::size_t axis) { return extent_of(value.term()->shape()[axis]); }
std::int64_t stored_size(const Value& value) { return element_count(stored_shape(value), {}); }

void copy_all(const Value& value, void* destination, Location source) {
  const runtime::Reading reading(source);
  storage_of(value).read_all(destination);
}

void copy_one(const Value& value, std::span<const std::int64_t> index, void* destination, Location source) {
  std::int64_t flat = 0;
  for (std::size_t k = 0; k < index.size(); ++k) {
    const std::int64_t extent = stored_extent(value, k);
    if (index[k] < 0 || index[k] >= extent) {
      fail(ErrorKind::index, source,
           fmt::format("index [{}] is outside an array of shape [{}]", fmt::join(index, ", "),
                       fmt::join(stored_shape(value), ", ")));
    }
    flat = flat * extent + index[k];
  }
  const int size = size_of(trace::type_of(value));
  const runtime::Reading reading(source);
  storage_of(value).read_part(destination, flat * size, size);
}

void print(std::ostream& out, Fields array, Location source) {
  const runtime::Reading reading(source);
  std::int64_t next = 0;
  print_part(out, array, collect(array, [](const Value& field) { return storage_of(field).on_host(); }),
             stored_shape(array[0]), next);
}

}  // namespace keel::detail
