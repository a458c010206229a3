// Sizes by name, by class and from files. The conformance suite also runs with all of them at their extremes.
#include <algorithm>
#include <set>

#include "support/checks.hpp"
#include "support/folder.hpp"
#include "support/variable.hpp"

namespace keel::test {
namespace {

using Sizes = std::map<std::string, int64_t>;

SizeInfo size_of(const Context& own, const std::string& name) {
  const std::vector<SizeInfo> all = own.sizes();
  const auto found = std::ranges::find(all, name, &SizeInfo::name);
  REQUIRE(found != all.end());
  return *found;
}

/// A size that decides how many groups or tasks a map has.
bool is_cpu() { return context().device().backend == "cpu"; }
std::string map_size() { return is_cpu() ? "cpu_task.tile_size" : "map.group_size"; }

/// The log of a map, and what it got for that size.
std::pair<std::string, int64_t> run_map(const Sizes& sizes) {
  const Folder folder;
  const Context own = make_context({.sizes = sizes, .log = true, .log_file = folder / "log"});
  CHECK(own.run(iota(1 << 16) + 1).at(65'000) == 65'001);
  return {content_of(folder / "log"), size_of(own, map_size()).in_use.value()};
}

std::string refusal_of(std::string_view text) {
  const Folder folder;
  const std::string message = message_of<FormatError>([&] { load_tuning(folder.write("t", text)); });
  return message.substr(message.starts_with(folder.path().string()) ? folder.path().string().size() : 0);
}

TEST_CASE("sizes are listed with their six classes") {
  std::set<std::string> classes;
  for (const SizeInfo& size : make_context().sizes()) {
    classes.insert(size.size_class);
    CHECK((!size.meaning.empty() && !size.requested && !size.in_use));
  }
  CHECK(classes == std::set<std::string>{"group_size", "num_groups", "register_tile_size", "shared_memory", "threshold",
                                         "tile_size"});
}

TEST_CASE("a size reaches the launch") {
  CHECK_THAT(run_map({{map_size(), is_cpu() ? 2048 : 64}}).first, contains(is_cpu() ? "groups 32," : "threads 64,"));
  CHECK_THAT(run_map({{is_cpu() ? "tile_size" : "group_size", is_cpu() ? 4096 : 32}}).first,
             contains(is_cpu() ? "groups 16," : "threads 32,"));
}

TEST_CASE("a value that the device cannot take becomes the nearest that it can") {
  const bool is_opencl = context().device().backend == "opencl";
  CHECK(run_map({{map_size(), int64_t{1} << 40}}).second == (is_cpu() ? 1 << 18 : is_opencl ? 256 : 1024));
  CHECK(run_map({{map_size(), 0}}).second == (is_cpu() ? 1024 : 32));
  CHECK(run_map({{map_size(), is_cpu() ? 5000 : 100}}).second == (is_cpu() ? 4096 : 64));
}

// NVRTC took minutes over 256 copies of a scatter's code.
TEST_CASE("the longer a kernel's scalar code, the fewer elements a thread may take", "[tiles]") {
  const auto runs_with = [](int sines) {
    const Context own = make_context({.sizes = {{"map.register_tile_size", 16}}});
    ArrayExpr<float> xs = Array<float>{0, 0};
    for (int k = 0; k < sines; ++k) xs = sin(xs);
    CHECK(own.run(xs).at(1) == 0);
    return size_of(own, "map.register_tile_size").in_use;
  };
  CHECK(runs_with(1) == 16);
  CHECK(runs_with(10) == 4);
}

TEST_CASE("a name counts before its class, the config before the variable, and that before the file") {
  const Folder folder;
  const Variable sizes("KEEL_SIZES", "map.group_size=2, fold.group_size=2, Group_Size = 4");
  const Variable file("KEEL_TUNING_FILE", folder.write("t", "map.group_size=3\nfold.group_size=3\nscan.group_size=3"));
  const Context own = make_context({.sizes = {{"Map.Group_Size", 1}}});
  CHECK(size_of(own, "map.group_size").requested == 1);
  CHECK(size_of(own, "fold.group_size").requested == 2);
  CHECK(size_of(own, "scan.group_size").requested == 3);
  CHECK(size_of(own, "sort.group_size").requested == 4);
  CHECK_FALSE(size_of(own, "sort.num_groups").requested);
}

TEST_CASE("an unknown name or a negative value is refused") {
  CHECK_THAT(message_of<UsageError>([] {
               make_context({.sizes = {{"fold.threads", 1}}});
             }),
             contains("no size named 'fold.threads'; there are fold.group_size"));
  CHECK_THAT(message_of<UsageError>([] { make_context({.sizes = {{"threshold", -1}}}); }), contains("negative"));
  const Folder folder;
  CHECK_THROWS_AS(save_tuning(folder / "t", {{"fold.group_size=1\nmap", 1}}), UsageError);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a tuning file reads the same however it was typed") {
  const Sizes sizes{{"fold.group_size", 512}, {"threshold", 0}};
  const Folder folder;
  save_tuning(folder / "saved", sizes);
  CHECK(load_tuning(folder / "saved") == sizes);
  for (const char* text :
       {"fold.group_size=512\nthreshold=0", "\xef\xbb\xbfthreshold=0\r\nfold.group_size=512\r\n",
        "fold.group_size=512\rthreshold=0\r", "\n\t Fold.Group_Size =\t+512 # Why.\n\n# a=1\nTHRESHOLD= 0 \n",
        "threshold=0\nfold.group_size=512\nthreshold=0\nFormat = 1"}) {
    CHECK(load_tuning(folder.write("typed", text)) == sizes);
  }
  CHECK(load_tuning(folder.write("empty", "")).empty());
}

TEST_CASE("a bad line of a tuning file is named") {
  CHECK(refusal_of("\r\n\r\ngroup_size 64") == "/t:3: 'group_size 64' is not of the form name=value");
  CHECK(refusal_of("group_size=1,024") == "/t:1: the value of 'group_size' is '1,024', which is not an integer");
  CHECK(refusal_of("group_size=32\ngroup_size=64") == "/t:2: group_size is 64 here, and 32 on an earlier line");
  CHECK(refusal_of("format=3\nnovel.size=1") == "/t:1: the file has format 3, and this Keel reads formats 1 to 2");
  CHECK_THAT(refusal_of("# Comment.\nblock_size=64"), contains("/t:2: there is no size named 'block_size'"));
  CHECK_THAT(refusal_of("group_size=-64"), contains("/t:1:") && contains("negative"));
  CHECK_THAT(refusal_of(std::string((1 << 20) + 1, '\n')), contains("at most 1 MiB"));
  CHECK_THROWS_AS(make_context({.tuning_file = "no such file"}), FormatError);
}

}  // namespace
}  // namespace keel::test
