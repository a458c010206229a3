// describe_npy: the type and shape in a NumPy file's header, in NumPy's words.
#include <fmt/format.h>

#include "io/npy.hpp"
#include "keel/io.hpp"

namespace keel {
namespace {

/// NumPy's `dtype.name`: a word for the kind, the size in bits unless that is 0, and the unit of a date or time.
std::string name_of(const detail::npy::Dtype& dtype) {
  const auto sized = [&](std::string_view word) {
    return dtype.size == 0 ? std::string(word) : fmt::format("{}{}", word, static_cast<__uint128_t>(dtype.size) * 8);
  };
  const std::string unit = dtype.code.substr(std::min(dtype.code.find('['), dtype.code.size()));
  switch (dtype.kind) {
    case 'b': return "bool";
    case 'i': return sized("int");
    case 'u': return sized("uint");
    case 'f': return sized("float");
    case 'c': return sized("complex");
    case 'M': return sized("datetime") + unit;
    case 'm': return sized("timedelta") + unit;
    case 'S':
    case 'a': return sized("bytes");
    case 'U': return sized("str");
    case 'O': return "object";
    default: return sized("void");
  }
}

}  // namespace

NpyDescription describe_npy(const std::filesystem::path& path) {
  const detail::npy::Header header = detail::npy::read_any_header(*detail::open_file(path));
  return {name_of(header.dtype), header.shape};
}

}  // namespace keel
