#include "io/file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <system_error>
#include <vector>

#include "keel/error.hpp"

namespace keel::detail {

std::string read_file(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) {
    throw FormatError(fmt::format("{}: cannot open: {}", path.string(), std::generic_category().message(errno)));
  }

  constexpr unsigned chunk_bytes = 1U << 18;
  std::vector<char> chunk(chunk_bytes);
  std::string content;
  for (int count = 0; (count = gzread(file.get(), chunk.data(), chunk_bytes)) > 0;) {
    content.append(chunk.data(), static_cast<std::size_t>(count));
  }

  // A stream that is cut off ends the loop as a whole one does; only gzerror tells them apart.
  int status = Z_OK;
  const char* path_and_cause = gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw FormatError(path_and_cause);
  if (status != Z_OK) throw FormatError(fmt::format("{} in the gzip stream", path_and_cause));
  return content;
}

}  // namespace keel::detail
