// Matches the element type asked for against the stored one, by walking down both together.
//
// A `std::array` takes an axis: that of a field which is an array, or at the top one of the file's last axes, which is
// where NumPy puts the axes of such an element.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "io/choices.hpp"
#include "io/npy.hpp"
#include "ir/word.hpp"
#include "support/text.hpp"
#include "support/utility.hpp"

namespace keel::detail::npy {
namespace {

using Kind = ElementType::Kind;
using Axes = std::span<const std::int64_t>;

std::size_t list_depth(const ElementType& element) {
  return element.kind == Kind::list ? 1 + list_depth(element.parts[0]) : 0;
}

/// The type of a stored number, or of each half of a complex one.
std::optional<Type> number_type(const Dtype& dtype) {
  if (dtype.kind == 'b' && dtype.size == 1) return Type::boolean;
  if (dtype.kind == 'c' && dtype.size == 8) return Type::f32;
  if (dtype.kind == 'c' && dtype.size == 16) return Type::f64;
  return sized_type(dtype.kind, dtype.size);
}

std::string number_name(Type type, bool is_complex) {
  return fmt::format("{}{}", is_complex ? "complex " : "", ir::name_of(type));
}

std::string describe(const Dtype& dtype) {
  if (dtype.code.empty()) {
    const auto names = collect(dtype.fields, [](const Dtype& field) { return quote(field.name); });
    return fmt::format("records with the fields {}", fmt::join(names, ", "));
  }
  if (const auto type = number_type(dtype)) return number_name(*type, dtype.kind == 'c');
  const auto is_any_of = [&](std::string_view kinds) { return kinds.find(dtype.kind) != std::string_view::npos; };
  const char* meaning = is_any_of("SaU")  ? "strings"
                        : is_any_of("mM") ? "dates or times"
                        : is_any_of("V")  ? "raw bytes"
                                          : "numbers of an unusual size";
  return fmt::format("{} ({})", meaning, quote(dtype.code));
}

/// A part of a stored element.
struct Member {
  const Dtype& dtype;
  std::int64_t offset;
  Axes shape;  // The axes that no `std::array` has taken yet.
  Axes strides;
  std::string path;  // The names of the fields that lead here.
};

class Matcher {
 public:
  explicit Matcher(const Input& input) : input_(input) {}

  std::vector<Source> sources_of(const ElementType& element, const Member& place) && {
    visit(element, place);
    return std::move(sources_);
  }

 private:
  [[noreturn]] void fail(const Member& place, std::string_view cause) const {
    input_.fail(fmt::format("{} {}", place.path.empty() ? "the file" : "the field " + quote(place.path), cause));
  }

  void visit(const ElementType& element, const Member& place) {
    if (list_depth(element) != place.shape.size()) {
      fail(place, fmt::format("has the shape [{}], where rank {} is expected", fmt::join(place.shape, ", "),
                              list_depth(element)));
    }
    switch (element.kind) {
      case Kind::number:
      case Kind::complex: return visit_number(element, place);
      case Kind::list: return visit_list(element, place);
      case Kind::tuple:
      case Kind::structure: return visit_record(element, place);
      case Kind::choice: return visit_record(as_structure(element), place);
    }
  }

  void visit_number(const ElementType& element, const Member& place) {
    const Dtype& dtype = place.dtype;
    const bool wants_complex = element.kind == Kind::complex;
    auto stored = number_type(dtype);
    // NumPy has no bfloat16. Its extension ml_dtypes saves one as two raw bytes, and Keel as a float32.
    if (element.type == Type::bf16 && dtype.kind == 'V' && dtype.size == 2) stored = Type::bf16;
    const bool is_checked_by_value = element.type == Type::bf16 && stored == Type::f32;

    const std::string wanted = number_name(element.type, wants_complex);
    if (!stored) fail(place, fmt::format("holds {}, which cannot be read as {}", describe(dtype), wanted));
    if ((dtype.kind == 'c' && !wants_complex) || !(converts_exactly(*stored, element.type) || is_checked_by_value)) {
      fail(place, lossy_conversion_text(describe(dtype), wanted));
    }
    sources_.push_back({element.type, stored, dtype.is_big_endian, place.offset});
    if (!wants_complex) return;
    if (dtype.kind != 'c') return sources_.push_back({element.type});
    sources_.push_back({element.type, stored, dtype.is_big_endian, place.offset + dtype.size / 2});
  }

  void visit_list(const ElementType& element, const Member& place) {
    if (place.shape[0] != element.length) {
      fail(place, fmt::format("has an axis of extent {}, for a std::array of {}", place.shape[0], element.length));
    }
    for (std::int64_t k = 0; k < element.length; ++k) {
      visit(element.parts[0], {place.dtype, place.offset + k * place.strides[0], place.shape.subspan(1),
                               place.strides.subspan(1), place.path});
    }
  }

  void visit_record(const ElementType& element, const Member& place) {
    const std::vector<Dtype>& fields = place.dtype.fields;
    const bool is_tuple = element.kind == Kind::tuple;
    if (is_tuple && fields.size() != element.parts.size()) {
      fail(place,
           fmt::format("holds {}, which cannot be read as a tuple of {}", describe(place.dtype), element.parts.size()));
    }
    for (std::size_t k = 0; k < element.parts.size(); ++k) {
      const ElementType& part = element.parts[k];
      const auto field = is_tuple ? fields.begin() + static_cast<std::ptrdiff_t>(k)
                                  : std::ranges::find(fields, part.name, &Dtype::name);
      if (field == fields.end()) {
        fail(place, fmt::format("has no field '{}': it holds {}", part.name, describe(place.dtype)));
      }
      const auto strides = strides_of(field->shape, field->size, false);
      visit(part, {*field, place.offset + field->offset, field->shape, strides,
                   place.path.empty() ? field->name : place.path + "." + field->name});
    }
  }

  const Input& input_;
  std::vector<Source> sources_;
};

}  // namespace

std::vector<std::int64_t> strides_of(Axes shape, std::int64_t item_size, bool is_fortran_order) {
  std::vector<std::int64_t> strides(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const std::size_t axis = is_fortran_order ? k : shape.size() - 1 - k;
    strides[axis] = item_size;
    item_size *= shape[axis];
  }
  return strides;
}

std::vector<Source> match(const Header& header, const ElementType& element, std::size_t rank, const Input& input) {
  if (const std::size_t expected = rank + list_depth(element); header.shape.size() != expected) {
    input.fail(fmt::format("expected an array of rank {}, found one of rank {} that holds {}, with the shape [{}]",
                           expected, header.shape.size(), describe(header.dtype), fmt::join(header.shape, ", ")));
  }
  const auto strides = strides_of(header.shape, header.dtype.size, header.is_fortran_order);
  return Matcher(input).sources_of(
      element, {header.dtype, 0, Axes(header.shape).subspan(rank), Axes(strides).subspan(rank), {}});
}

}  // namespace keel::detail::npy
