// NumPy's archives: a zip file with a member NAME.npy for each array. libzip does the packing, and members stream
// through it, so that no array is held twice.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "io/npy.hpp"
#include "keel/error.hpp"
#include "keel/io.hpp"
#include "support/output.hpp"
#include "support/text.hpp"
#include "support/utility.hpp"

namespace keel {
namespace detail {
namespace {

constexpr std::string_view extension = ".npy";

std::string_view without_extension(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with(extension) ? extension.size() : 0));
}

using Zip = std::unique_ptr<zip_t, void (*)(zip_t*)>;

struct ZipError : zip_error_t {
  ZipError() : zip_error_t{} { zip_error_init(this); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

/// Takes over `source`. Either may be null, with the cause in `error`.
Zip open_zip(zip_source_t* source, int flags, ZipError& error) {
  Zip zip(source == nullptr ? nullptr : zip_open_from_source(source, flags, &error), zip_discard);
  if (!zip) zip_source_free(source);
  return zip;
}

class Archive {
 public:
  explicit Archive(const std::filesystem::path& path) {
    // A zip file is read from its end, so a pipe or a gzipped one must be in memory.
    const bool is_plain = is_plain_file(path);
    if (!is_plain) content_ = read_file(path);
    std::error_code ignored;  // Opening the file reports it.
    size_ = is_plain ? static_cast<std::int64_t>(file_size(path, ignored)) : std::ssize(content_);
    if (size_ == 0) fail_in(path.string(), "the file is empty");

    ZipError error;
    zip_ = open_zip(is_plain ? zip_source_file_create(path.c_str(), 0, 0, &error)
                             : zip_source_buffer_create(content_.data(), content_.size(), 0, &error),
                    ZIP_RDONLY, error);
    if (zip_) return;
    const bool has_no_directory = zip_error_code_zip(&error) == ZIP_ER_NOZIP;
    fail_in(path.string(), has_no_directory ? "this is not a zip archive, or is cut off" : zip_error_strerror(&error));
  }

  [[nodiscard]] zip_t* zip() const { return zip_.get(); }
  [[nodiscard]] std::int64_t size() const { return size_; }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (zip_int64_t k = 0; k < zip_get_num_entries(zip(), 0); ++k) {
      const char* member = zip_get_name(zip(), static_cast<zip_uint64_t>(k), 0);
      names.emplace_back(without_extension(member == nullptr ? "" : member));
    }
    return names;
  }

 private:
  std::string content_;
  std::int64_t size_ = 0;
  Zip zip_{nullptr, zip_discard};
};

class MemberInput final : public Input {
 public:
  MemberInput(std::string name, const Archive& archive, zip_uint64_t index)
      : Input(std::move(name)), archive_(archive), index_(index) {
    rewind();
  }

 private:
  /// The directory's sizes are claims too, so they can only lower the bounds.
  Size size() override {
    zip_stat_t stat;
    if (zip_stat_index(archive_.zip(), index_, 0, &stat) != 0) fail(zip_strerror(archive_.zip()));
    const auto at_most = [](zip_uint64_t claim, std::int64_t bound) {
      return static_cast<std::int64_t>(std::min(claim, static_cast<zip_uint64_t>(bound)));
    };
    return {at_most(stat.comp_size, archive_.size()), at_most(stat.size, unbounded)};
  }

  std::int64_t read_some(void* to, std::int64_t bytes) override {
    // A little at a time, so that the checksum is taken from the cache.
    const auto count = zip_fread(file_.get(), to, static_cast<zip_uint64_t>(std::min(bytes, npy::chunk_bytes)));
    if (count < 0) fail(fmt::format("the archive is damaged: {}", zip_file_strerror(file_.get())));
    return count;
  }

  void rewind() final {
    file_.reset(zip_fopen_index(archive_.zip(), index_, 0));
    if (!file_) fail(zip_strerror(archive_.zip()));
  }

  const Archive& archive_;
  zip_uint64_t index_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_{nullptr, zip_fclose};
};

/// libzip's callback, by which it draws a member's bytes from an `Encoder`. It reads each member once.
zip_int64_t serve_member(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
  auto& encoder = *static_cast<npy::Encoder*>(state);
  switch (command) {
    case ZIP_SOURCE_READ: return static_cast<zip_int64_t>(encoder.next(length).copy(static_cast<char*>(data), length));
    case ZIP_SOURCE_STAT: {
      auto* stat = static_cast<zip_stat_t*>(data);
      zip_stat_init(stat);
      stat->valid = ZIP_STAT_SIZE;
      stat->size = static_cast<zip_uint64_t>(encoder.size());
      return sizeof *stat;
    }
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
    default: return 0;
  }
}

struct ArchiveOutput {
  int descriptor;
  ZipError error{};
};

/// libzip's callback, by which it writes an archive to an empty `ArchiveOutput`. Given a path, it would make a draft of
/// its own.
zip_int64_t take_archive(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
  auto& [descriptor, error] = *static_cast<ArchiveOutput*>(state);
  const auto checked = [&cause = error](zip_int64_t result) {
    if (result < 0) zip_error_set(&cause, ZIP_ER_WRITE, errno);
    return result;
  };
  switch (command) {
    case ZIP_SOURCE_WRITE:
      for (zip_uint64_t done = 0; done < length;) {
        const zip_int64_t count = checked(write(descriptor, static_cast<const char*>(data) + done, length - done));
        if (count < 0) return count;
        done += static_cast<zip_uint64_t>(count);
      }
      return static_cast<zip_int64_t>(length);
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto* seek = static_cast<const zip_source_args_seek_t*>(data);
      return std::min<zip_int64_t>(checked(lseek(descriptor, seek->offset, seek->whence)), 0);
    }
    case ZIP_SOURCE_TELL_WRITE: return checked(lseek(descriptor, 0, SEEK_CUR));
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&error, data, length);
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    default: return 0;
  }
}

bool add_member(zip_t* zip, const std::string& name, npy::Encoder& encoder, Compression compression) {
  zip_source_t* source = zip_source_function(zip, serve_member, &encoder);
  const zip_int64_t index = zip_file_add(zip, (name + std::string(extension)).c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  constexpr zip_uint32_t level = 6;  // NumPy's. libzip's own is 9, which is far slower.
  const bool is_packed = compression == Compression::deflate;
  return zip_set_file_compression(zip, static_cast<zip_uint64_t>(index), is_packed ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                  is_packed ? level : 0) == 0;
}

}  // namespace

Values read_npz(const std::filesystem::path& path, std::string_view name, const ElementType& element,
                std::size_t rank) {
  const Archive archive(path);
  // Adding to a zip file leaves an old member of the same name in it, and NumPy takes the last.
  const std::vector<std::string> names = archive.names();
  auto found = std::find(names.rbegin(), names.rend(), name);
  if (found == names.rend()) found = std::find(names.rbegin(), names.rend(), without_extension(name));
  if (found == names.rend()) {
    fail_in(path.string(),
            fmt::format("there is no array {} among [{}]", quote(name), fmt::join(collect(names, quote), ", ")));
  }
  const auto index = static_cast<zip_uint64_t>(names.rend() - found - 1);
  MemberInput input(fmt::format("{}: array {}", path.string(), quote(name)), archive, index);
  return npy::read_array(input, element, rank);
}

}  // namespace detail

std::vector<std::string> list_npz(const std::filesystem::path& path) { return detail::Archive(path).names(); }

void save_npz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays, Compression compression) {
  if (arrays.empty()) throw UsageError(fmt::format("{}: save_npz of no arrays", path.string()));
  std::set<std::string_view> names;
  std::vector<detail::npy::Encoder> encoders;
  for (const NamedArray& array : arrays) {
    if (!names.insert(array.name()).second) {
      throw UsageError(fmt::format("{}: save_npz of two arrays named {}", path.string(), detail::quote(array.name())));
    }
    encoders.emplace_back(detail::Access::values(array));
  }

  detail::replace_file(path, [&](int draft) {
    detail::ArchiveOutput output{draft};
    detail::ZipError error;
    detail::Zip zip =
        detail::open_zip(zip_source_function_create(detail::take_archive, &output, &error), ZIP_TRUNCATE, error);
    if (!zip) detail::fail_to_write(path, zip_error_strerror(&error));
    bool is_well = true;
    for (std::size_t k = 0; is_well && k < arrays.size(); ++k) {
      is_well = detail::add_member(zip.get(), arrays[k].name(), encoders[k], compression);
    }
    if (!is_well || zip_close(zip.get()) != 0) detail::fail_to_write(path, zip_strerror(zip.get()));
    std::ignore = zip.release();  // zip_close has freed it.
  });
}

}  // namespace keel
