// Writes a picture as a PNG file: 8-bit RGB, unfiltered rows, one zlib stream.
#pragma once

#include <zlib.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <keel/array.hpp>
#include <stdexcept>
#include <string>

namespace examples {

using Rgb = std::array<std::uint8_t, 3>;

inline std::string big_endian(std::uint64_t x) {
  return {static_cast<char>(x >> 24), static_cast<char>(x >> 16), static_cast<char>(x >> 8), static_cast<char>(x)};
}

inline std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

inline void save_png(const std::filesystem::path& path, const keel::Array<Rgb, 2>& picture) {
  const auto [height, width] = picture.shape();
  std::vector<Bytef> rows;
  for (std::int64_t i = 0; const Rgb& pixel : picture.to_vector()) {
    if (i++ % width == 0) rows.push_back(0);  // The row's filter: none.
    rows.insert(rows.end(), pixel.begin(), pixel.end());
  }
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  const int status = compress(reinterpret_cast<Bytef*>(packed.data()), &size, rows.data(), rows.size());
  packed.resize(size);

  const std::string depth_and_colour{8, 2, 0, 0, 0};
  std::ofstream out(path, std::ios::binary);
  out << "\x89PNG\r\n\x1a\n"
      << png_chunk("IHDR", big_endian(width) + big_endian(height) + depth_and_colour) << png_chunk("IDAT", packed)
      << png_chunk("IEND", "");
  if (status != Z_OK || !out.flush()) throw std::runtime_error(path.string() + ": cannot write the picture");
}

}  // namespace examples
