#include "runtime/cache/kernel_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <functional>

#include "support/output.hpp"
#include "support/private_files.hpp"

namespace keel::detail::runtime {
namespace {

namespace fs = std::filesystem;

fs::path checked_for_loading(const fs::path& folder, std::string_view setting) {
  std::error_code ignored;
  if (folder.empty() || (is_directory(folder, ignored) && is_private(folder))) return folder;
  throw UsageError(fmt::format("{} is \"{}\", which {}", setting, folder.string(),
                               is_directory(folder, ignored) ? "other users can write to" : "is not a folder"));
}

/// A file that is there stays, since it may have been edited.
void dump(const fs::path& folder, const std::string& name, const std::function<std::string()>& content) {
  std::error_code ignored;  // Writing reports it.
  if (folder.empty() || exists(folder / name, ignored)) return;
  make_private_folder(folder, ignored);
  const std::string bytes = content();
  write_file(folder / name, [&](const Sink& write) { write(bytes); });
  permissions(folder / name, fs::perms::group_write | fs::perms::others_write, fs::perm_options::remove, ignored);
}

std::optional<KernelFiles::Replacement> find(const fs::path& folder, const std::string& name, bool is_binary) {
  const Descriptor opened(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const Descriptor file(openat(opened.number(), name.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string path = folder / name;
  if (!file && (!opened || errno == ENOENT)) return std::nullopt;
  try {
    check_system_call(static_cast<bool>(file));
    if (!opened.is_private() || !file.is_private())
      throw UsageError(fmt::format("{} is not loaded, since other users can write to it or to its folder", path));
    return KernelFiles::Replacement{path, file.read(static_cast<std::size_t>(file.status().st_size)), is_binary};
  } catch (const std::system_error& error) {
    throw FormatError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

KernelFiles::KernelFiles(const Config& config, Device& device)
    : device_(device),
      dump_source_(config.dump_source),
      dump_binary_(config.dump_binary),
      load_source_(checked_for_loading(config.load_source, "load_source")),
      load_binary_(checked_for_loading(config.load_binary, "load_binary")) {}

std::optional<KernelFiles::Replacement> KernelFiles::exchange(const std::string& name,
                                                              const std::string& source) const {
  if (dump_source_.empty() && dump_binary_.empty() && load_source_.empty() && load_binary_.empty()) return std::nullopt;
  const std::string stem = fmt::format("{}-{:016x}", name, digest(source).low);
  const std::string source_name = stem + device_.extensions().source;
  const std::string binary_name = stem + device_.extensions().binary;
  const std::optional<Replacement> edited = find(load_source_, source_name, false);
  const std::optional<Replacement> binary = find(load_binary_, binary_name, true);
  dump(dump_source_, source_name, [&] { return source; });
  dump(dump_binary_, binary_name, [&] { return device_.compile_to_dump(edited ? edited->content : source); });
  return binary ? binary : edited;
}

}  // namespace keel::detail::runtime
