// Reads the header of a NumPy file. Every size that follows from it is checked to fit in 64 bits here.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <utility>

#include "io/npy.hpp"
#include "io/python_literal.hpp"
#include "support/text.hpp"
#include "support/utility.hpp"

namespace keel::detail::npy {
namespace {

using Kind = PythonLiteral::Kind;

bool is_sequence(const PythonLiteral& value) { return value.kind == Kind::tuple || value.kind == Kind::list; }

std::vector<std::int64_t> read_shape(const PythonLiteral& value, const Input& input) {
  if (!is_sequence(value)) input.fail("a shape in the header is not a tuple");
  std::vector<std::int64_t> shape;
  for (const PythonLiteral& extent : value.items) {
    if (extent.kind != Kind::integer || extent.number < 0) input.fail("an extent in the header is not a count");
    shape.push_back(extent.number);
  }
  return shape;
}

std::int64_t bytes_of(std::vector<std::int64_t> shape, std::int64_t item_size, const Input& input) {
  shape.push_back(item_size);
  const auto bytes = checked_product(shape);
  if (!bytes) input.fail("the extents in the header are too large for any array: it would have 2^63 bytes or more");
  return *bytes;
}

/// The format allows whatever `numpy.dtype` takes. These are its other names for numbers that have one size everywhere.
std::string_view without_alias(std::string_view name) {
  struct Spellings {
    std::string_view code, letter, word;
  };
  constexpr auto table = std::to_array<Spellings>({{"b1", "?", "bool"},
                                                   {"i1", "b", "int8"},
                                                   {"i2", "h", "int16"},
                                                   {"i4", "i", "int32"},
                                                   {"i8", "q", "int64"},
                                                   {"u1", "B", "uint8"},
                                                   {"u2", "H", "uint16"},
                                                   {"u4", "I", "uint32"},
                                                   {"u8", "Q", "uint64"},
                                                   {"f2", "e", "float16"},
                                                   {"f4", "f", "float32"},
                                                   {"f8", "d", "float64"},
                                                   {"c8", "F", "complex64"},
                                                   {"c16", "D", "complex128"}});
  for (const Spellings& type : table) {
    if (name == type.letter || name == type.word) return type.code;
  }
  return name;
}

/// A byte order, a letter and a size: `<f4`, `|S10`, `<M8[ns]`.
Dtype read_code(const std::string& code, const Input& input) {
  Dtype dtype{.code = code, .is_big_endian = code.starts_with('>')};
  std::string_view rest = code;
  if (rest.find_first_of("<>|=") == 0) rest.remove_prefix(1);
  rest = without_alias(rest);
  if (rest.starts_with('O')) return {.code = code, .kind = 'O', .size = 8};
  if (rest.find_first_of("mM") == 0) rest = rest.substr(0, rest.find('['));

  const auto fail = [&] { input.fail(fmt::format("{} is not a NumPy type of a known size", quote(code))); };
  if (rest.find_first_of("biufcmMSaUV") != 0) fail();
  std::uint32_t size = 0;
  const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), size);
  if (error != std::errc{} || end != rest.data() + rest.size()) fail();
  dtype.kind = rest[0];
  dtype.size = std::int64_t{size} * (dtype.kind == 'U' ? 4 : 1);
  return dtype;
}

Dtype read_dtype(const PythonLiteral& value, const Input& input);

/// A type, and perhaps a shape. The axes go before those that the type has itself.
Dtype read_shaped(std::span<const PythonLiteral> parts, const Input& input) {
  Dtype dtype = read_dtype(parts[0], input);
  if (parts.size() == 2) dtype.shape = joined(read_shape(parts[1], input), dtype.shape);
  return dtype;
}

/// A code, a `(type, shape)`, or a list of `(name, type)` and `(name, type, shape)`. A name may be a `(title, name)`.
/// Padding is a field of raw bytes with no name.
Dtype read_dtype(const PythonLiteral& value, const Input& input) {
  if (value.kind == Kind::string) return read_code(value.text, input);
  if (value.kind == Kind::tuple && value.items.size() == 2) return read_shaped(value.items, input);
  if (value.kind != Kind::list) input.fail("a type in the header is neither a string nor a list of fields");
  Dtype record;
  std::set<std::string_view> names;
  for (const PythonLiteral& item : value.items) {
    const std::span<const PythonLiteral> parts = item.items;
    const auto fail = [&] { input.fail("a field in the header is not a name and a type"); };
    if (!is_sequence(item) || parts.size() < 2 || parts.size() > 3) fail();
    const PythonLiteral& name = parts[0].items.size() == 2 ? parts[0].items[1] : parts[0];
    if (name.kind != Kind::string) fail();

    Dtype field = read_shaped(parts.subspan(1), input);
    field.name = name.text;
    field.offset = record.size;
    if (__builtin_add_overflow(record.size, bytes_of(field.shape, field.size, input), &record.size)) {
      input.fail("the fields in the header are too large for any array: they have 2^63 bytes or more");
    }
    if (field.name.empty() && field.kind == 'V') continue;
    if (!names.insert(name.text).second) input.fail("the header has two fields named " + quote(name.text));
    record.fields.push_back(std::move(field));
  }
  return record;
}

const PythonLiteral& look_up(const PythonLiteral& dictionary, std::string_view key, const Input& input) {
  for (std::size_t k = 0; dictionary.kind == Kind::dictionary && k < dictionary.items.size(); k += 2) {
    if (dictionary.items[k].text == key) return dictionary.items[k + 1];
  }
  input.fail(fmt::format("the header has no '{}'", key));
}

PythonLiteral read_dictionary(Input& input) {
  const auto take = [&](void* to, std::int64_t bytes) {
    if (input.read(to, bytes) < bytes) input.fail("the file ends inside the header");
  };

  std::string start(magic.size(), '\0');
  start.resize(static_cast<std::size_t>(input.read(start.data(), std::ssize(start))));
  if (start.empty()) input.fail("the file is empty");
  if (start.starts_with("PK")) input.fail("this is an archive; read it with load_npz");
  if (!magic.starts_with(start)) input.fail("this is not a NumPy file: it starts with " + quote(start));

  std::array<std::uint8_t, 2> version{};
  take(version.data(), 2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    input.fail(
        fmt::format("the format has version {}.{}, and only 1.0, 2.0 and 3.0 are known", version[0], version[1]));
  }

  std::uint32_t length = 0;
  take(&length, version[0] == 1 ? 2 : 4);
  constexpr std::uint32_t longest = 1 << 20;  // Room for tens of thousands of fields.
  if (length > longest)
    input.fail(fmt::format("the header claims to be {} bytes long, and the limit is 1 MiB", length));
  std::string text(length, '\0');
  take(text.data(), length);
  return parse_python(text, version[0] == 3, input);
}

bool holds_objects(const Dtype& dtype) { return dtype.kind == 'O' || std::ranges::any_of(dtype.fields, holds_objects); }

}  // namespace

Header read_header(Input& input) {
  Header header = read_any_header(input);
  if (holds_objects(header.dtype)) input.fail("the file holds pickled Python objects, which only Python can read");
  return header;
}

Header read_any_header(Input& input) {
  const PythonLiteral dictionary = read_dictionary(input);
  const auto entry = [&](std::string_view key) { return &look_up(dictionary, key, input); };
  Dtype dtype = read_dtype(*entry("descr"), input);
  std::vector<std::int64_t> shape = read_shape(*entry("shape"), input);
  const PythonLiteral* order = entry("fortran_order");
  if (order->kind != Kind::boolean) input.fail("the header's 'fortran_order' is neither True nor False");
  if (dictionary.items.size() != 6) input.fail("the header has more than its three keys");
  if (!dtype.shape.empty()) input.fail("the header's 'descr' has a shape, which only a field may have");

  const std::int64_t bytes = bytes_of(shape, dtype.size, input);
  // The two orders differ only where two axes are longer than 1.
  const bool orders_differ = bytes > 0 && std::ranges::count_if(shape, [](std::int64_t n) { return n > 1; }) > 1;
  return {std::move(dtype), order->number != 0 && orders_differ, std::move(shape), bytes};
}

}  // namespace keel::detail::npy
