// Writes a NumPy file: little-endian, in C order, with the fields of a compound element packed side by side.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "io/choices.hpp"
#include "io/npy.hpp"
#include "support/output.hpp"
#include "support/utility.hpp"

namespace keel::detail {
namespace npy {
namespace {

using Kind = ElementType::Kind;

Type written_type(Type type) { return type == Type::bf16 ? Type::f32 : type; }

std::string python_tuple(const std::vector<std::int64_t>& items) {
  return fmt::format("({}{})", fmt::join(items, ", "), items.size() == 1 ? "," : "");
}

/// NumPy's name for a type. The lengths of the `std::array`s around it are added to `shape`.
std::string descr_of(const ElementType& element, std::vector<std::int64_t>& shape) {
  if (element.kind == Kind::list) {
    shape.push_back(element.length);
    return descr_of(element.parts[0], shape);
  }
  if (element.kind == Kind::choice) return descr_of(as_structure(element), shape);
  if (element.kind == Kind::complex) return fmt::format("'<c{}'", 2 * size_of(element.type));
  if (element.kind == Kind::number) {
    const Type type = written_type(element.type);
    const char letter = type == Type::boolean ? 'b' : is_floating(type) ? 'f' : is_signed(type) ? 'i' : 'u';
    return fmt::format("'{}{}{}'", size_of(type) == 1 ? '|' : '<', letter, size_of(type));
  }
  std::vector<std::string> fields;
  for (const ElementType& part : element.parts) {
    const std::string name = element.kind == Kind::tuple ? fmt::format("f{}", fields.size()) : std::string(part.name);
    std::vector<std::int64_t> axes;
    const std::string descr = descr_of(part, axes);
    fields.push_back(fmt::format("('{}', {}{})", name, descr, axes.empty() ? "" : ", " + python_tuple(axes)));
  }
  return fmt::format("[{}]", fmt::join(fields, ", "));
}

std::string header_of(const DescribedArray& array) {
  std::vector<std::int64_t> shape = array.shape;
  const std::string descr = descr_of(array.element, shape);
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descr, python_tuple(shape));

  // Every reader knows version 1. Version 3 has room for a longer header, and is in UTF-8.
  constexpr std::int64_t alignment = 64;
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  const bool is_version_1 = is_ascii && std::ssize(text) + alignment <= 0xffff;
  const int length_bytes = is_version_1 ? 2 : 4;
  const std::int64_t before = std::ssize(magic) + 2 + length_bytes;
  text.resize(static_cast<std::size_t>(round_up(before + std::ssize(text) + 1, alignment) - before), ' ');
  text.back() = '\n';

  std::string header(magic);
  header += {is_version_1 ? '\1' : '\3', '\0'};
  for (int k = 0; k < length_bytes; ++k) header += static_cast<char>(text.size() >> 8 * k);
  return header + text;
}

}  // namespace

Encoder::Encoder(const DescribedArray& array)
    : header_(header_of(array)), fields_(collect(array.fields, field_to_save)), count_(stored_size(array.fields[0])) {
  for (const HostField& field : fields_) record_size_ += size_of(written_type(field.type));
  const bool is_written_as_held = record_size_ == size_of(fields_[0].type);
  const std::int64_t records = is_written_as_held ? 0 : std::min(count_, ceil_div(chunk_bytes, record_size_));
  chunk_.resize(static_cast<std::size_t>(records * record_size_));
}

std::string_view Encoder::next(std::size_t most) {
  if (piece_.empty()) piece_ = next_piece();
  const std::string_view bytes = piece_.substr(0, most);
  piece_.remove_prefix(bytes.size());
  return bytes;
}

std::string_view Encoder::next_piece() {
  if (!std::exchange(has_given_header_, true)) return header_;
  const std::int64_t first = given_;
  given_ = chunk_.empty() ? count_ : std::min(count_, first + std::ssize(chunk_) / record_size_);
  const auto bytes = static_cast<std::size_t>((given_ - first) * record_size_);
  if (chunk_.empty()) return {static_cast<const char*>(fields_[0].data.get()), bytes};

  char* to = chunk_.data();
  for (const HostField& field : fields_) {
    convert(field.from(first), {written_type(field.type), to, record_size_}, given_ - first);
    to += size_of(written_type(field.type));
  }
  return {chunk_.data(), bytes};
}

}  // namespace npy

void write_npy(const std::filesystem::path& path, const DescribedArray& array) {
  npy::Encoder encoder(array);
  write_file(path, [&](const Sink& sink) {
    for (auto bytes = encoder.next(); !bytes.empty(); bytes = encoder.next()) sink(bytes);
  });
}

}  // namespace keel::detail
