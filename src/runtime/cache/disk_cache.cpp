#include "runtime/cache/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <thread>
#include <vector>

#include "support/environment.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace keel::detail::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t usual_limit = std::int64_t{1} << 30;
constexpr std::string_view entry_suffix = ".kernel";
constexpr const char* tally_name = "keel.tally";

/// Writers take turns, so they share one name, and each removes what a killed one has left.
constexpr const char* partial_name = "keel.partial";

fs::path cache_folder() {
  if (std::string folder = environment("KEEL_CACHE_DIR"); !folder.empty()) return folder;
  if (const std::string folder = environment("XDG_CACHE_HOME"); !folder.empty()) return fs::path(folder) / "keel";
  if (const std::string home = environment("HOME"); !home.empty()) return fs::path(home) / ".cache" / "keel";
  return {};
}

std::int64_t cache_limit() {
  const std::string text = environment("KEEL_CACHE_LIMIT");
  return trimmed(text).empty() ? usual_limit : to_bytes("KEEL_CACHE_LIMIT", text);
}

void warn_unusable(const fs::path& folder, std::string_view cause) {
  warn_once(
      fmt::format("cannot keep compiled kernels in \"{}\": {}. They will be compiled again by each process; set "
                  "KEEL_CACHE_DIR to another folder.",
                  folder.string(), cause));
}

std::string name_of(Digest key) { return to_hex(key).append(entry_suffix); }

bool names_entry(std::string_view name) {
  const std::size_t digits = to_hex({}).size();
  return name.find_first_not_of("0123456789abcdef") == digits && name.substr(digits) == entry_suffix;
}

std::string heading_of(Digest key, std::string_view binary) {
  const Digest content = digest(binary);
  return to_hex(digest(std::array{key.low, key.high, content.low, content.high})) + '\n';
}

/// It follows no link, and does not wait at a pipe.
Descriptor open_in(const Descriptor& folder, const char* name, int flags) {
  return Descriptor(openat(folder.number(), name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR));
}

void remove_from(const Descriptor& folder, const char* name) {
  check_system_call(unlinkat(folder.number(), name, 0) == 0 || errno == ENOENT);
}

/// A writer's turn, and the sum of the entries' sizes. An entry is counted before it is written, so a writer that dies
/// leaves the sum too high, which only brings the next listing forward.
class Tally {
 public:
  explicit Tally(const Descriptor& folder) : file_(lock(folder)) {}
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally() { flock(file_.number(), LOCK_UN); }  // Closing would leave it to a child that was forked meanwhile.

  /// Nothing if the file is new or damaged.
  [[nodiscard]] std::optional<std::int64_t> bytes() const {
    const std::string text = file_.read(text_of(0).size());
    const std::optional<std::int64_t> bytes = to_integer(text.substr(0, text.find(' ')));
    return bytes && text == text_of(*bytes) ? bytes : std::nullopt;
  }

  void set(std::int64_t bytes) const { file_.write(text_of(bytes)); }

 private:
  static std::string text_of(std::int64_t bytes) {
    return fmt::format("{:020} {}\n", bytes, to_hex(digest(std::to_string(bytes))));
  }

  /// A process that is stopped in its turn must not stop the others for good. `clear` removes the file in its turn.
  static Descriptor lock(const Descriptor& folder) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (std::chrono::steady_clock::now() < deadline) {
      Descriptor file = open_in(folder, tally_name, O_RDWR | O_CREAT);
      check_system_call(static_cast<bool>(file));
      const bool is_locked = flock(file.number(), LOCK_EX | LOCK_NB) == 0;
      check_system_call(is_locked || errno == EWOULDBLOCK);
      if (is_locked && file.status().st_nlink > 0) return file;
      std::this_thread::sleep_for(1ms);
    }
    throw std::system_error(std::make_error_code(std::errc::device_or_resource_busy));
  }

  Descriptor file_;
};

struct Listed {
  std::pair<time_t, long> last_use;
  std::string name;
  std::int64_t bytes;
};

std::vector<Listed> list(const fs::path& path, const Descriptor& folder) {
  std::vector<Listed> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(path)) {
    std::string name = file.path().filename();
    struct stat status {};
    if (!names_entry(name) || fstatat(folder.number(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    if (S_ISREG(status.st_mode))
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, std::move(name), status.st_size});
  }
  return entries;
}

DiskCache::Contents sum_of(const std::vector<Listed>& entries) {
  DiskCache::Contents sum{std::ssize(entries)};
  for (const Listed& entry : entries) sum.bytes += entry.bytes;
  return sum;
}

/// Removes the entries that were used longest ago, and gives the bytes that are left.
std::int64_t trim(const fs::path& path, const Descriptor& folder, std::int64_t max_bytes) {
  std::vector<Listed> entries = list(path, folder);
  std::ranges::sort(entries, {}, &Listed::last_use);
  std::int64_t bytes = sum_of(entries).bytes;
  for (const Listed& entry : entries) {
    if (bytes <= max_bytes) break;
    remove_from(folder, entry.name.c_str());
    bytes -= entry.bytes;
  }
  return bytes;
}

/// Under another name first, so that a reader sees all of it or none. What a loss of power leaves fails its checksum.
void write_entry(const Descriptor& folder, const std::string& name, std::string_view content) {
  remove_from(folder, partial_name);
  try {
    const Descriptor file = open_in(folder, partial_name, O_WRONLY | O_CREAT | O_EXCL);
    check_system_call(static_cast<bool>(file));
    file.write(content);
    check_system_call(renameat(folder.number(), partial_name, folder.number(), name.c_str()) == 0);
  } catch (const std::system_error&) {
    remove_from(folder, partial_name);
    throw;
  }
}

}  // namespace

DiskCache::DiskCache() : folder_(cache_folder()), limit_(cache_limit()) {}

Descriptor DiskCache::open_folder() const {
  Descriptor folder(open(folder_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder && errno != ENOENT) warn_unusable(folder_, std::generic_category().message(errno));
  if (!folder || folder.is_private()) return folder;
  warn_unusable(folder_, "other users can write to it");
  return Descriptor(-1);
}

Descriptor DiskCache::open_entry(Digest key) const {
  Descriptor file = open_in(open_folder(), name_of(key).c_str(), O_RDONLY);
  return file.is_private() && file.status().st_size <= limit_ ? std::move(file) : Descriptor(-1);
}

bool DiskCache::has(Digest key) const { return static_cast<bool>(open_entry(key)); }

std::optional<std::string> DiskCache::find(Digest key) const try {
  const Descriptor file = open_entry(key);
  if (!file) return std::nullopt;
  const std::string content = file.read(static_cast<std::size_t>(file.status().st_size));
  std::string binary = content.substr(content.find('\n') + 1);
  if (!content.starts_with(heading_of(key, binary))) return std::nullopt;
  futimens(file.number(), nullptr);
  return binary;
} catch (const std::system_error&) {
  return std::nullopt;
}

void DiskCache::store(Digest key, const std::string& binary) const try {
  const std::string content = heading_of(key, binary) + binary;
  const std::int64_t size = std::ssize(content);
  if (size > limit_) return;
  if (folder_.empty()) return warn_unusable(folder_, "HOME is not set");
  std::error_code error;
  make_private_folder(folder_, error);
  if (error) throw std::system_error(error);
  const Descriptor folder = open_folder();
  if (!folder) return;

  const Tally tally(folder);
  std::optional<std::int64_t> held = tally.bytes();
  if (!held) held = sum_of(list(folder_, folder)).bytes;
  // An eighth is freed, so that the next listing is as many stores away.
  if (*held > limit_ - size) held = trim(folder_, folder, limit_ - limit_ / 8 - size);
  tally.set(*held + size);
  write_entry(folder, name_of(key), content);
} catch (const std::system_error& error) {
  warn_unusable(folder_, error.code().message());
}

DiskCache::Contents DiskCache::contents() const {
  const Descriptor folder = open_folder();
  return folder ? sum_of(list(folder_, folder)) : Contents{};
}

DiskCache::Contents DiskCache::clear() const {
  const Descriptor folder = open_folder();
  if (!folder) return {};
  const Tally turn(folder);
  const std::vector<Listed> entries = list(folder_, folder);
  for (const Listed& entry : entries) remove_from(folder, entry.name.c_str());
  remove_from(folder, partial_name);
  remove_from(folder, tally_name);
  return sum_of(entries);
}

}  // namespace keel::detail::runtime
