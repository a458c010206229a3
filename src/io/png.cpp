// Writes a PNG file of 8-bit grey or RGB pixels. libpng packs it in memory, and it is then saved like any other file.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <png.h>

#include <cstring>

#include "io/colour_map.hpp"
#include "io/elements.hpp"
#include "ir/word.hpp"
#include "keel/detail/files.hpp"
#include "keel/error.hpp"
#include "support/output.hpp"
#include "support/utility.hpp"

namespace keel::detail {
namespace {

/// libpng's default limit on a side. It counts the bytes of a picture in 32 bits, before and after packing.
constexpr std::int64_t max_side = 1'000'000;
constexpr std::int64_t max_bytes = std::int64_t{1} << 31;

std::shared_ptr<const void> coloured(const HostField& grid, std::int64_t count) {
  const auto number = [&](std::int64_t i) {
    return ir::from_word<double>(ir::cast_word(grid.type, Type::f64, ir::load_word(grid.type, grid.from(i).first)));
  };
  ColourMap colour;
  for (std::int64_t i = 0; i < count; ++i) colour.include(number(i));
  const auto pixels = allocate_field(3 * count, Type::u8);
  for (std::int64_t i = 0; i < count; ++i)
    std::memcpy(static_cast<char*>(pixels.get()) + 3 * i, colour(number(i)).data(), 3);
  return pixels;
}

std::shared_ptr<const void> interleaved(std::span<const HostField> channels, std::int64_t count) {
  const auto pixels = allocate_field(3 * count, Type::u8);
  for (int k = 0; k < 3; ++k) convert(channels[k].from(0), {Type::u8, static_cast<char*>(pixels.get()) + k, 3}, count);
  return pixels;
}

}  // namespace

void write_png(const std::filesystem::path& path, const DescribedArray& picture) {
  const std::vector<HostField> fields = collect(picture.fields, field_to_save);
  const std::vector<std::int64_t>& shape = picture.shape;
  const std::int64_t height = shape[0], width = shape[1];
  if (height == 0 || width == 0 || (shape.size() == 3 && shape[2] != 3)) {
    throw ShapeError(
        fmt::format("{}: a picture has at least one row and one column and, if it has rank 3, three channels. This has "
                    "the shape [{}]",
                    path.string(), fmt::join(shape, ", ")));
  }
  const bool is_grey = shape.size() == 2 && fields.size() == 1 && fields[0].type == Type::u8;
  if (height > max_side || width > max_side || height * width * (is_grey ? 1 : 3) > max_bytes) {
    fail_to_write(path, fmt::format("a picture of {} by {} is past the limit of {} on a side, or of 2 GiB", height,
                                    width, max_side));
  }
  const std::shared_ptr<const void> pixels = is_floating(fields[0].type) ? coloured(fields[0], height * width)
                                             : fields.size() == 3        ? interleaved(fields, height * width)
                                                                         : fields[0].data;

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(height);
  image.format = is_grey ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  const auto packed = allocate_field(static_cast<std::int64_t>(size), Type::u8);
  if (png_image_write_to_memory(&image, packed.get(), &size, 0, pixels.get(), 0, nullptr) == 0)
    fail_to_write(path, image.message);
  write_file(path, [&](const Sink& sink) { sink({static_cast<const char*>(packed.get()), size}); });
}

}  // namespace keel::detail
