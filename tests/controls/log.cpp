// The log, the debugging mode, and dumps of the program.
#include <regex>

#include "support/cache_folder.hpp"
#include "support/checks.hpp"

namespace keel::test {
namespace {

constexpr int line_of_map = __LINE__ + 6;

std::string log_of(Config config) {
  const Folder folder;
  config.log_file = folder / "log";
  const Array<int> xs(std::vector(1000, 1));
  CHECK(make_context(config).run(xs * 5).to_vector() == std::vector(1000, 5));
  return content_of(folder / "log");
}

bool has(const std::string& log, const std::string& pattern) {
  UNSCOPED_INFO(log);
  return std::regex_search(log, std::regex(pattern));
}

TEST_CASE("the log has each compile, allocation, copy and launch") {
  const CacheFolder cache;
  const std::string log = log_of({.log = true});
  CHECK(has(log, R"(compile map_\w+: \d+ bytes of source in \d+ ms)"));
  CHECK(has(log, "allocate 4096 bytes"));
  CHECK(has(log, "launch map at log.cpp:" + std::to_string(line_of_map) + R"(: map_\w+, groups 1, threads \d+)"));
  CHECK(has(log, "download 4000 bytes"));
  CHECK(has(log, "upload 4000 bytes") == (context().device().backend != "cpu"));
  CHECK_FALSE(has(log, "took"));
  CHECK(has(log_of({.log = true}), R"(take map_\w+ from the disk cache)"));
}

TEST_CASE("nothing is logged unless that is asked for") {
  CHECK(log_of({}).empty());
  CHECK(log_of({.profile = true}).empty());
}

TEST_CASE("debugging gives the time after each launch") {
  CHECK(has(log_of({.debugging = true}), R"(launch map at [^\n]*\n[^\n]* took \d+\.\d us)"));
}

TEST_CASE("the program is dumped after the passes that are named") {
  const std::string log = log_of({.dump_ir = {"Prune, schedule"}});
  CHECK(has(log, R"(after prune:[^]*multiply[^]*after schedule:[^]*kernel 1: map)"));
  CHECK_FALSE(has(log, "after simplify|launch map"));
  CHECK(has(log_of({.dump_ir = {"all"}}),
            "after trace[^]*after simplify[^]*after lower[^]*after prune[^]*after delay_updates[^]*after schedule[^]*"
            "after merge_launches[^]*after find_replayable_loops[^]*after find_last_uses[^]*after assign_safety"));
}

TEST_CASE("a log that cannot be written is refused") {
  const Folder folder;
  CHECK_THAT(message_of<UsageError>([&] { make_context({.log = true, .log_file = folder.path()}); }),
             contains("log_file"));
}

}  // namespace
}  // namespace keel::test
