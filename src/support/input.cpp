#include "support/input.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>
#include <vector>

#include "keel/error.hpp"
#include "support/machine.hpp"

namespace keel::detail {
namespace {

constexpr std::int64_t chunk_bytes = 1 << 15;

/// This much is unpacked, or allocated, on a file's word alone.
constexpr std::int64_t small = 1 << 24;

// Real data packs by a factor of 2 to 20, and nothing but a long run of one value by hundreds.
constexpr std::int64_t always_unpacked = std::int64_t{1} << 30;
constexpr std::int64_t max_ratio = 200;

std::int64_t memory_cap() {
  auto bytes = static_cast<rlim_t>(usable_memory());
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) bytes = std::min(bytes, limit.rlim_cur);
  }
  return static_cast<std::int64_t>(bytes);
}

/// zlib passes a file that is not gzipped straight from `read` to the caller's memory.
class FileInput final : public Input {
 public:
  explicit FileInput(const std::filesystem::path& path)
      : Input(path.string()), path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) fail("cannot open: " + system_cause());
  }

  bool is_gzipped() { return gzdirect(file_.get()) == 0; }

  Size size() override {
    std::error_code error;
    const auto bytes = static_cast<std::int64_t>(file_size(path_, error));
    if (error) return {.on_disk = 0, .at_most = unbounded, .can_rewind = false};  // A pipe or a device.
    return {bytes, is_gzipped() ? unbounded : bytes};
  }

 private:
  std::int64_t read_some(void* to, std::int64_t bytes) override {
    const int count = gzread(file_.get(), to, static_cast<unsigned>(std::min<std::int64_t>(bytes, 1 << 30)));
    if (count > 0) return count;
    // A stream that is cut off ends as a whole one does; only gzerror tells them apart.
    int status = Z_OK;
    const char* path_and_cause = gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw FormatError(path_and_cause);
    if (status != Z_OK) throw FormatError(fmt::format("{} in the gzip stream", path_and_cause));
    return 0;
  }

  void rewind() override {
    if (gzrewind(file_.get()) != 0) fail("cannot seek: " + system_cause());
  }

  bool seek_ahead(std::int64_t bytes) override { return gzseek(file_.get(), bytes, SEEK_CUR) >= 0; }

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

}  // namespace

void fail_in(std::string_view name, std::string_view cause) { throw FormatError(fmt::format("{}: {}", name, cause)); }

std::string system_cause() { return std::generic_category().message(errno); }

std::int64_t line_at(std::string_view text, std::size_t position) {
  std::int64_t line = 1;
  for (std::size_t k = 0; k < position; ++k) {
    if (text[k] == '\n' || (text[k] == '\r' && !text.substr(k).starts_with("\r\n"))) ++line;
  }
  return line;
}

std::int64_t Input::read(void* to, std::int64_t bytes) {
  auto done = static_cast<std::int64_t>(unread_.copy(static_cast<char*>(to), static_cast<std::size_t>(bytes)));
  unread_.remove_prefix(static_cast<std::size_t>(done));
  while (done < bytes) {
    const std::int64_t count = read_some(static_cast<char*>(to) + done, bytes - done);
    if (count == 0) break;
    done += count;
  }
  position_ += done;
  return done;
}

std::int64_t Input::skip(std::int64_t bytes) {
  if (const std::int64_t end = bytes > chunk_bytes ? size().at_most : unbounded; end != unbounded) {
    const std::int64_t distance = std::min(bytes, end - position_);
    if (distance > 0 && seek_ahead(distance)) {
      position_ += distance;
      return distance;
    }
  }
  std::vector<char> chunk(static_cast<std::size_t>(std::min(bytes, chunk_bytes)));
  std::int64_t done = 0;
  while (const std::int64_t count = read(chunk.data(), std::min(bytes - done, chunk_bytes))) done += count;
  return done;
}

std::optional<std::int64_t> Input::left_if_short_of(std::int64_t bytes, double needed) {
  const auto [on_disk, at_most, can_rewind] = size();
  if (bytes > at_most - position_) return at_most - position_;
  if (needed > static_cast<double>(memory_cap())) {
    const std::int64_t sample = std::min(bytes, small);
    if (const std::int64_t left = skip(sample); left < sample) return left;
    fail_to_fit();
  }

  // Only unpacking shows how long a packed stream is. Doing it twice costs least where the ratio is high, and that
  // is where a false claim would cost most.
  constexpr std::int64_t ordinary_ratio = 4;
  if (bytes <= small || bytes / ordinary_ratio <= on_disk) return std::nullopt;
  if (!can_rewind) {
    const std::int64_t start = position_;
    unread_ = ahead_ = read_rest(bytes);
    position_ = start;
    return std::ssize(ahead_) < bytes ? std::optional(std::ssize(ahead_)) : std::nullopt;
  }
  const std::int64_t left = measure(bytes);
  return left < bytes ? std::optional(left) : std::nullopt;
}

std::int64_t Input::measure(std::int64_t most) {
  const std::int64_t start = position_;
  const std::int64_t left = skip(most);
  rewind();
  position_ = 0;
  skip(start);
  return left;
}

// A pipe's packed size is not known.
std::int64_t Input::max_unpacked() {
  const Size known = size();
  return known.can_rewind ? std::max(always_unpacked, max_ratio * known.on_disk) : memory_cap();
}

void Input::check_unpacked(std::int64_t bytes) {
  if (bytes <= small || bytes <= max_unpacked()) return;
  if (!size().can_rewind) fail_to_fit();
  fail(fmt::format(
      "it unpacks to more than {} GiB and more than {} times its size, which is the limit. Unpack it first.",
      always_unpacked >> 30, max_ratio));
}

void Input::fail_to_fit() const {
  throw OutOfMemory(fmt::format("{}: the file does not fit in host memory, of which this process may use {} bytes",
                                name_, memory_cap()));
}

void Input::finish() { check_unpacked(skip(max_unpacked() + 1)); }

std::unique_ptr<Input> open_file(const std::filesystem::path& path) { return std::make_unique<FileInput>(path); }

std::int64_t Input::next_capacity(std::int64_t needed, std::int64_t most) {
  const auto [on_disk, at_most, can_rewind] = size();
  if (at_most != unbounded && at_most >= position_) {
    const std::int64_t all = std::min(needed + at_most - position_, most);
    if (all > memory_cap()) fail_to_fit();
    return all;
  }
  // What is made of the contents needs the other half.
  const std::int64_t room = memory_cap() / 2;
  // An unusual ratio is measured, so that a file that is refused has taken no memory.
  constexpr std::int64_t unusual_ratio = 16;
  const bool is_measured = can_rewind && needed > small && needed / unusual_ratio > on_disk;
  if (is_measured) needed += measure(std::max<std::int64_t>(std::min({max_unpacked(), room, most}) - needed, 0) + 1);
  check_unpacked(needed);
  if (needed > room) fail_to_fit();
  if (is_measured) return needed;
  return needed > room / 4 ? room : 2 * needed;  // Growing copies the contents, so the last step comes early.
}

std::string Input::read_rest(std::int64_t most) try {
  std::string content;
  std::vector<char> chunk(chunk_bytes);
  while (const std::int64_t count = read(chunk.data(), std::min(chunk_bytes, most - std::ssize(content)))) {
    if (const std::int64_t needed = std::ssize(content) + count; std::cmp_greater(needed, content.capacity()))
      content.reserve(static_cast<std::size_t>(next_capacity(needed, most)));
    content.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return content;
} catch (const std::bad_alloc&) {
  fail_to_fit();
}

std::string read_file(const std::filesystem::path& path) { return FileInput(path).read_rest(); }

bool is_plain_file(const std::filesystem::path& path) {
  std::error_code ignored;  // Opening the file reports it.
  return is_regular_file(path, ignored) && !FileInput(path).is_gzipped();
}

}  // namespace keel::detail
