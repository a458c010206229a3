// The kernels that are kept between processes. Programs run on the CPU; cases about files alone store made-up binaries.
#include "runtime/cache/disk_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <set>

#include "backend/registry.hpp"
#include "keel/keel.hpp"
#include "support/cache_folder.hpp"
#include "support/warnings.hpp"

namespace keel::test {
namespace {

namespace fs = std::filesystem;
using detail::Digest;
using detail::runtime::DiskCache;
using Names = std::set<std::string>;

constexpr uid_t another_user = 4711;

/// Runs one kernel on a new context, and gives the number that it had to compile, or -1 for a wrong result.
std::int64_t compiles(int factor = 21, Config config = {}) {
  config.device = "cpu";
  const Context own(config);
  const bool is_right = own.run(Array<int>{1, 2} * factor).to_vector() == std::vector{factor, 2 * factor};
  return is_right ? own.stats().kernels_compiled : -1;
}

Names names_in(const fs::path& folder) {
  Names names;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) names.insert(file.path().filename());
  return names;
}

/// The file of that kernel, which must be new to the cache.
fs::path add_kernel(const fs::path& folder, int factor = 21) {
  const Names before = names_in(folder);
  REQUIRE(compiles(factor) == 1);
  Names added = names_in(folder);
  std::erase_if(added, [&](const std::string& name) { return before.contains(name) || !name.ends_with(".kernel"); });
  REQUIRE(added.size() == 1);
  return folder / *added.begin();
}

Digest key_of(const fs::path& entry) {
  const std::string name = entry.filename();
  return {.low = std::stoull(name.substr(16, 16), nullptr, 16), .high = std::stoull(name.substr(0, 16), nullptr, 16)};
}

Digest key(std::uint64_t number) { return {number, 0}; }
std::string name(std::uint64_t number) { return detail::to_hex(key(number)) + ".kernel"; }

/// With its checksum, it makes a file of 1 KiB.
std::string binary(std::uint64_t number) { return std::string(1024 - 33, static_cast<char>('a' + number % 26)); }

void store(std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t number = first; number < end; ++number) DiskCache().store(key(number), binary(number));
}

/// Of the entries, as their files show it.
std::uintmax_t bytes_in(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder))
    bytes += file.path().extension() == ".kernel" ? file.file_size() : 0;
  return bytes;
}

/// A process whose status is 0 if `work` gives true.
pid_t start(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit([&]() noexcept { return work() ? 0 : 1; }());
  REQUIRE(child > 0);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

void check_eight_at_once(const std::function<bool(int)>& work) {
  std::vector<pid_t> children(8);
  for (int k = 0; k < 8; ++k) children[k] = start([&] { return work(k); });
  for (const pid_t child : children) CHECK(status_of(child) == 0);
}

/// Stores from a process that gets SIGXFSZ once it has written 500 bytes of a file, and gives its status.
int store_with_little_room(Digest key, const std::string& binary, void (*on_signal)(int)) {
  return status_of(start([&] {
    const rlimit little{500, 500};
    std::signal(SIGXFSZ, on_signal);
    if (setrlimit(RLIMIT_FSIZE, &little) != 0) return false;
    DiskCache().store(key, binary);
    return true;
  }));
}

void check_one_warning(const std::vector<std::string>& warnings, const fs::path& folder, const std::string& cause) {
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], contains(folder) && contains(cause) && contains("KEEL_CACHE_DIR"));
}

/// Makes a compiler that runs the shell command, and then the real one.
fs::path wrap_compiler(const Folder& folder, const std::string& command) {
  fs::path script = folder.write("wrapped++", "#!/bin/sh\n" + command + "\nexec c++ \"$@\"\n");
  fs::permissions(script, fs::perms::owner_all);
  return script;
}

TEST_CASE("the cache's folders and files are for their user alone, under any umask", "[cache]") {
  const Folder home;
  const Variable cache("KEEL_CACHE_DIR", home / "made/kernels");
  const mode_t before = umask(0);
  const std::int64_t compiled = compiles();
  umask(before);
  REQUIRE(compiled == 1);
  REQUIRE(bytes_in(home / "made/kernels") > 0);
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(home.path())) {
    CAPTURE(file.path());
    CHECK((file.status().permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none);
  }
}

TEST_CASE("no code is loaded from a folder or a file that others can write", "[cache]") {
  std::map<std::string, std::function<void(const fs::path&)>> exposures{
      {"group", [](const fs::path& path) { fs::permissions(path, fs::perms::group_write, fs::perm_options::add); }},
      {"others", [](const fs::path& path) { fs::permissions(path, fs::perms::others_write, fs::perm_options::add); }}};
  if (geteuid() == 0)
    exposures["owner"] = [](const fs::path& path) { REQUIRE(chown(path.c_str(), another_user, 0) == 0); };
  for (const auto& exposure : exposures) {
    CAPTURE(exposure.first);
    const CacheFolder cache;
    exposure.second(add_kernel(cache.path()));
    CHECK(compiles() == 1);
    CHECK(compiles() == 0);

    exposure.second(cache.path());
    const Names before = names_in(cache.path());
    const auto warnings = warnings_of([] {
      CHECK(compiles() == 1);
      store(0, 1);
    });
    check_one_warning(warnings, cache.path(), "other users can write");
    CHECK(names_in(cache.path()) == before);
  }
}

TEST_CASE("a folder that is swapped in under an open parent is judged anew", "[cache]") {
  const Folder parent;
  fs::permissions(parent.path(), fs::perms::all);
  const Variable setting("KEEL_CACHE_DIR", parent / "kernels");
  const DiskCache cache;
  cache.store(key(1), binary(1));
  REQUIRE(cache.find(key(1)) == binary(1));

  fs::rename(parent / "kernels", parent / "moved");
  fs::copy(parent / "moved", parent / "kernels");
  fs::permissions(parent / "kernels", fs::perms::all);
  check_one_warning(warnings_of([&] { CHECK_FALSE(cache.find(key(1))); }), parent / "kernels", "other users");
}

TEST_CASE("the compiler works in no folder that others could replace", "[cache]") {
  const auto works_under = [](fs::perms mode) {
    const CacheFolder cache;
    const Folder parent;
    fs::create_directory(parent / "temporary");
    fs::permissions(parent / "temporary", fs::perms::owner_all);
    fs::permissions(parent.path(), mode);
    const Variable compiler("KEEL_CXX", wrap_compiler(cache, R"(echo "$@" >"$0.log")"));
    const Variable temporary("TMPDIR", parent / "temporary");
    REQUIRE(compiles() == 1);
    return content_of(cache / "wrapped++.log").find("/temporary/") != std::string::npos;
  };
  CHECK(works_under(fs::perms::all | fs::perms::sticky_bit));
  CHECK_FALSE(works_under(fs::perms::all));
}

TEST_CASE("a kernel is compiled anew for other code, options or another build of the compiler", "[cache]") {
  const CacheFolder cache;
  const Variable compiler("KEEL_CXX", wrap_compiler(cache, ""));
  for (const std::int64_t expected : {1, 0}) {
    CHECK(compiles(21) == expected);
    CHECK(compiles(22) == expected);
    CHECK(compiles(21, {.fast_math = true}) == expected);
    CHECK(compiles(21, {.cxx_options = {"-O1"}}) == expected);
  }
  wrap_compiler(cache, "set -- -O1 \"$@\"");
  CHECK(compiles(21) == 1);
}

TEST_CASE("each device's key holds its options, and the variables that steer its compiler", "[cache]") {
  const std::map<std::string, std::vector<const char*>> variables{
      {"cpu", {"CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "GCC_EXEC_PREFIX"}},
      {"cuda", {}},
      {"opencl", {"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"}}};
  for (const DeviceInfo& device : devices()) {
    if (device.backend == "interpreter") continue;
    CAPTURE(device.id);
    const auto identity = [&](Config config) {
      config.device = device.id;
      return detail::backend::open_device(config).device->compiler_identity();
    };
    const std::string plain = identity({});
    CHECK(identity({.fast_math = true}) != plain);
    CHECK(identity({.nvrtc_options = {"-DA"}, .opencl_options = {"-DA"}, .cxx_options = {"-DA"}}) != plain);
    for (const char* name : variables.at(device.backend)) {
      const Variable variable(name, "-DA");
      CHECK(identity({}) != plain);
    }
    const Variable unrelated("KEEL_UNRELATED", "-DA");
    CHECK(identity({}) == plain);
  }
}

TEST_CASE("a damaged entry is compiled again, and mended", "[cache]") {
  const CacheFolder cache;
  const fs::path entry = add_kernel(cache.path());
  const std::string whole = content_of(entry);
  const auto flipped = [&](std::size_t place) {
    std::string content = whole;
    content[place] ^= 1;
    return content;
  };
  const std::map<std::string, std::string> damages{{"empty", ""},
                                                   {"only a checksum", whole.substr(0, 33)},
                                                   {"cut short", whole.substr(0, whole.size() - 1)},
                                                   {"longer", whole + '\0'},
                                                   {"zeros", std::string(whole.size(), '\0')},
                                                   {"a bit of the checksum", flipped(5)},
                                                   {"a bit of the code", flipped(whole.size() / 2)},
                                                   {"another kernel's", content_of(add_kernel(cache.path(), 22))}};
  for (const auto& damage : damages) {
    CAPTURE(damage.first);
    cache.write(entry.filename(), damage.second);
    CHECK(compiles() == 1);
    CHECK(compiles() == 0);
  }

  fs::remove(entry);
  REQUIRE(mkfifo(entry.c_str(), S_IRUSR | S_IWUSR) == 0);
  CHECK(compiles() == 1);
  CHECK(compiles() == 0);
}

TEST_CASE("a whole entry that the device refuses is compiled again", "[cache]") {
  const CacheFolder cache;
  DiskCache().store(key_of(add_kernel(cache.path())), "no library");
  CHECK(compiles() == 1);
  CHECK(compiles() == 0);
}

TEST_CASE("a process that is killed in the middle of a write harms no entry, and holds up nobody", "[cache]") {
  const CacheFolder cache;
  const fs::path entry = add_kernel(cache.path());
  const Names whole = names_in(cache.path());
  const std::string code = DiskCache().find(key_of(entry)).value();
  const auto kill_a_writer = [&] {
    const int status = store_with_little_room(key_of(entry), code, [](int) { std::raise(SIGKILL); });
    REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    REQUIRE(fs::file_size(cache / "keel.partial") == 500);
  };
  kill_a_writer();
  CHECK(compiles() == 0);

  fs::remove(entry);
  kill_a_writer();
  CHECK_FALSE(fs::exists(entry));
  check_eight_at_once([](int) { return compiles() >= 0; });
  CHECK(compiles() == 0);
  CHECK(names_in(cache.path()) == whole);
}

TEST_CASE("a cache with no room costs a warning, and keeps no part of the entry", "[cache]") {
  const CacheFolder cache;
  const auto warnings = warnings_of([] { CHECK(store_with_little_room(key(1), binary(1), SIG_IGN) == 0); });
  check_one_warning(warnings, cache.path(), "File too large");
  CHECK(names_in(cache.path()) == Names{"keel.tally"});
  store(1, 2);
  CHECK(DiskCache().find(key(1)) == binary(1));
}

TEST_CASE("a cache folder that cannot be made costs one warning, and no result", "[cache]") {
  // No permission would stop root, but nobody can make a folder inside a file.
  const Folder folder;
  const fs::path inside_a_file = folder.write("file", "not a folder") / "kernels";
  const Variable cache("KEEL_CACHE_DIR", inside_a_file);
  check_one_warning(warnings_of([] { CHECK(compiles(21) + compiles(22) == 2); }), inside_a_file, "Not a directory");
}

TEST_CASE("a writer that never ends its turn stops neither readers nor runs", "[cache]") {
  const CacheFolder cache;
  add_kernel(cache.path());
  const detail::Descriptor stopped(open((cache / "keel.tally").c_str(), O_RDWR | O_CLOEXEC));
  REQUIRE(flock(stopped.number(), LOCK_EX) == 0);
  CHECK(compiles() == 0);
  check_one_warning(warnings_of([] { CHECK(compiles(22) == 1); }), cache.path(), "busy");
}

TEST_CASE("the limit is 1 GiB, or what KEEL_CACHE_LIMIT says", "[cache]") {
  const auto limit = [](const char* text) {
    const Variable variable("KEEL_CACHE_LIMIT", text);
    return DiskCache().limit();
  };
  CHECK(limit("") == 1 << 30);
  CHECK(limit("3 MiB") == 3 << 20);

  const Variable variable("KEEL_CACHE_LIMIT", "plenty");
  CHECK_THROWS_AS(compiles(), UsageError);
  CHECK_THROWS_WITH(compiles(), contains("KEEL_CACHE_LIMIT: 'plenty'"));
}

TEST_CASE("a limit of 0 turns the cache off, and leaves it as it is", "[cache]") {
  const CacheFolder cache;
  add_kernel(cache.path());
  const Names before = names_in(cache.path());
  const Variable limit("KEEL_CACHE_LIMIT", "0");
  CHECK(compiles(21) == 1);
  CHECK(compiles(22) == 1);
  CHECK(names_in(cache.path()) == before);
}

TEST_CASE("a full cache drops the entries that were used longest ago, and no other files", "[cache]") {
  const CacheFolder cache;
  const Variable limit("KEEL_CACHE_LIMIT", "8KiB");
  Names kept{"notes.txt", "mine.kernel", detail::to_hex(key(1)), name(1) + ".copy"};
  const auto age = [&](const std::string& file, int hours) {
    fs::last_write_time(cache / file, fs::file_time_type::clock::now() - std::chrono::hours(hours));
  };
  for (const std::string& file : kept) age(cache.write(file, std::string(10000, 'x')).filename(), 100);
  const Names others = kept;
  store(0, 8);
  for (int number = 0; number < 8; ++number) age(name(number), 1 + number);
  CHECK(DiskCache().contents().kernels == 8);

  REQUIRE(DiskCache().find(key(7)) == binary(7));
  store(8, 9);
  kept.insert({"keel.tally", name(0), name(1), name(2), name(3), name(4), name(7), name(8)});
  CHECK(names_in(cache.path()) == kept);

  CHECK(DiskCache().clear().bytes == 7 << 10);
  CHECK(names_in(cache.path()) == others);
}

TEST_CASE("the folder is not listed until the tally reaches the limit", "[cache]") {
  const CacheFolder cache;
  const Variable limit("KEEL_CACHE_LIMIT", "8KiB");
  store(0, 1);
  const fs::path uncounted = cache.write(name(100), std::string(100000, 'x'));
  store(1, 8);
  CHECK(fs::exists(uncounted));
  store(8, 9);
  CHECK_FALSE(fs::exists(uncounted));
}

TEST_CASE("the limit holds after it is lowered, and after the tally is damaged or lost", "[cache]") {
  const CacheFolder cache;
  store(0, 20);
  std::string tally = content_of(cache / "keel.tally");
  SECTION("whole") {}
  SECTION("a lower number") { cache.write("keel.tally", tally.replace(0, 20, 20, '0')); }
  SECTION("cut short") { cache.write("keel.tally", tally.substr(0, 10)); }
  SECTION("lost") { fs::remove(cache / "keel.tally"); }

  const Variable limit("KEEL_CACHE_LIMIT", "8KiB");
  for (std::uint64_t number = 20; number < 40; ++number) {
    store(number, number + 1);
    REQUIRE(bytes_in(cache.path()) <= 8 << 10);
    REQUIRE(DiskCache().find(key(number)) == binary(number));
  }
}

TEST_CASE("eight processes that fill an empty cache many times over keep to its limit, and read right", "[cache]") {
  const Folder home;
  const Variable folder("KEEL_CACHE_DIR", home / "kernels");
  const Variable limit("KEEL_CACHE_LIMIT", "32KiB");
  const auto warnings = warnings_of([] {
    check_eight_at_once([](int process) {
      const DiskCache cache;
      for (std::uint64_t k = 0; k < 100; ++k) {
        const std::uint64_t number = (k + 10 * process) % 100;
        cache.store(key(number), binary(number));
        if (cache.find(key(k)).value_or(binary(k)) != binary(k)) return false;
      }
      return true;
    });
  });
  CHECK(warnings.empty());
  CHECK(bytes_in(home / "kernels") <= 32 << 10);
  // Trimming frees an eighth and the new entry's size, which stays free if that entry replaces another.
  CHECK(bytes_in(home / "kernels") >= 27 << 10);
  for (std::uint64_t k = 0; k < 100; ++k)
    CHECK(DiskCache().find(key(k)).has_value() == fs::exists(home / "kernels" / name(k)));
}

}  // namespace
}  // namespace keel::test
