// save_png, whose files libpng reads back.
#include <png.h>

#include <array>
#include <limits>
#include <vector>

#include "io/scratch_file.hpp"
#include "support/catch.hpp"

namespace keel::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Rgb = std::array<std::uint8_t, 3>;

constexpr Rgb darkest{10, 10, 50}, middle{30, 150, 150}, brightest{255, 245, 190}, magenta{255, 0, 255};
constexpr double infinity = std::numeric_limits<double>::infinity(),
                 not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The pixels of a file as it stores them, with a last axis for the channels.
Array<std::uint8_t, 3> read_png(const std::filesystem::path& path) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  REQUIRE(png_image_begin_read_from_file(&image, path.c_str()) != 0);
  Bytes bytes(static_cast<std::size_t>(PNG_IMAGE_SIZE(image)));
  REQUIRE(png_image_finish_read(&image, nullptr, bytes.data(), 0, nullptr) != 0);
  return Array<std::uint8_t, 3>({image.height, image.width, PNG_IMAGE_PIXEL_CHANNELS(image.format)}, bytes);
}

template <class T, std::size_t R>
Array<std::uint8_t, 3> drawn(const Array<T, R>& picture) {
  const ScratchFile file;
  save_png(file.path(), picture);
  return read_png(file.path());
}

template <class T>
std::vector<Rgb> colours_of(const std::vector<T>& row) {
  const Bytes bytes = drawn(Array<T, 2>({1, row.size()}, row)).to_vector();
  std::vector<Rgb> colours;
  for (std::size_t k = 0; k < bytes.size(); k += 3) colours.push_back({bytes[k], bytes[k + 1], bytes[k + 2]});
  return colours;
}

TEST_CASE("bytes are saved unchanged, as grey or as red, green and blue") {
  const Bytes bytes{0, 1, 2, 128, 254, 255};
  const auto grey = drawn(Array<std::uint8_t, 2>({2, 3}, bytes));
  CHECK(grey.shape() == Shape<3>{2, 3, 1});
  CHECK(grey.to_vector() == bytes);
  for (const auto& colour : {drawn(Array<std::uint8_t, 3>({2, 1, 3}, bytes)),
                             drawn(Array<Rgb, 2>({2, 1}, {Rgb{0, 1, 2}, Rgb{128, 254, 255}}))}) {
    CHECK(colour.shape() == Shape<3>{2, 1, 3});
    CHECK(colour.to_vector() == bytes);
  }
}

TEST_CASE("the colour map spans a grid's range, whatever its type and size") {
  const std::vector expected{middle, brightest, darkest};
  constexpr double huge = std::numeric_limits<double>::max(), tiny = std::numeric_limits<double>::denorm_min();
  CHECK(colours_of<float>({1, 5, -3}) == expected);
  CHECK(colours_of<half>({1, 5, -3}) == expected);
  CHECK(colours_of<bfloat16>({1, 5, -3}) == expected);
  CHECK(colours_of<double>({0, huge, -huge}) == expected);
  CHECK(colours_of<double>({0, tiny, -tiny}) == expected);
}

TEST_CASE("greater numbers have brighter colours") {
  std::vector<float> ramp;
  for (int k = 0; k < 64; ++k) ramp.push_back(static_cast<float>(k));
  double before = 0;
  for (const auto& [red, green, blue] : colours_of(ramp)) {
    const double luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    CHECK(luma > std::exchange(before, luma));
  }
}

TEST_CASE("infinities, NaN and constant grids have colours of their own") {
  CHECK(colours_of<double>({-infinity, 1, not_a_number, 2, 3, infinity}) ==
        std::vector{darkest, darkest, magenta, middle, brightest, brightest});
  CHECK(colours_of<double>({7, 7}) == std::vector{middle, middle});
  CHECK(colours_of<double>({not_a_number, infinity}) == std::vector{magenta, brightest});
}

TEST_CASE("a picture that cannot be saved leaves the old file whole") {
  const ScratchFile file("old");
  CHECK_THROWS_AS(save_png(file.path(), Array<float, 2>({0, 3}, {})), ShapeError);
  CHECK_THROWS_AS(save_png(file.path(), Array<std::uint8_t, 3>({1, 1, 4}, Bytes(4))), ShapeError);
  const Array<std::uint8_t, 2> too_wide({1, 1'000'001}, Bytes(1'000'001));
  CHECK_THAT(format_error([&] { save_png(file.path(), too_wide); }), contains("past the limit"));
  CHECK(file.content() == "old");
  CHECK_THAT(format_error([] { save_png("/no/such.png", Array<float, 2>({1, 1}, {0})); }), contains("/no/such.png"));
}

TEST_CASE("a picture replaces the file that a link leads to") {
  const Folder folder;
  std::filesystem::create_symlink(folder.write("real.png", "old"), folder / "link.png");
  save_png(folder / "link.png", Array<std::uint8_t, 2>({1, 1}, {9}));
  CHECK(is_symlink(folder / "link.png"));
  CHECK(read_png(folder / "real.png").at(0, 0, 0) == 9);
}

}  // namespace
}  // namespace keel::test
