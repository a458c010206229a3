// Files that are damaged, newer, or wrong inside although their checksum is right.
#include <regex>

#include "saved/everything.hpp"
#include "saved/sealing.hpp"
#include "support/folder.hpp"

namespace keel::test {
namespace {

std::string fixture() { return content_of(KEEL_FIXTURES "/format_1/everything.keel"); }

std::string refusal_of(const std::string& file) {
  const Folder folder;
  return message_of<FormatError>([&] { static_cast<void>(context().load<Everything>(folder.write("f.keel", file))); });
}

std::string replaced(std::string text, const std::string& old, const std::string& instead) {
  REQUIRE(text.find(old) != std::string::npos);
  return text.replace(text.find(old), old.size(), instead);
}

std::string refusal_with(const std::string& old, const std::string& instead) {
  return refusal_of(sealed(replaced(body_of(fixture()), old, instead)));
}

std::string repeated(const std::string& text, int count, const std::string& between = "") {
  std::string all = text;
  for (int k = 1; k < count; ++k) all += between + text;
  return all;
}

std::string instruction(const std::string& op, const std::string& operands = "", int home = 0,
                        const std::string& regions = "null,null") {
  return R"({"type":"bool","immediate":0,"op":")" + op + R"(","operands":[)" + operands + R"(],"home":)" +
         std::to_string(home) + R"(,"regions":[)" + regions + "]}";
}

std::string region(const std::string& parent) { return R"({"parameters":[],"results":[],"parent":)" + parent + "}"; }

/// With one more function, which no node uses. Its value 0 is a constant, and its one site shows some bools.
std::string refusal_with_function(const std::string& values, const std::string& regions, int shown = 0) {
  const std::string site = R"({"kind":"usage","source":{"file":"","line":0},"text":"","shown":[)" +
                           (shown > 0 ? repeated(R"("bool")", shown, ",") : "") + "]}";
  return refusal_with(R"(],"nodes")", R"(,{"values":[)" + instruction("constant") + values + R"(],"regions":[)" +
                                          region("null") + regions + R"(],"sites":[)" + site + R"(]}],"nodes")");
}

/// With a first parameter of that element.
std::string refusal_with_element(const std::string& element) {
  return refusal_with(R"("parameters":[{)", R"("parameters":[{"rank":0,"is_array":false,"element":)" + element + "},{");
}

std::string element(const std::string& kind, int length = 0, const std::string& parts = "") {
  return R"({"type":"i32","name":"","kind":")" + kind + R"(","length":)" + std::to_string(length) + R"(,"parts":[)" +
         parts + "]}";
}

TEST_CASE("a file of another kind, a newer one and a damaged one are each refused as such") {
  const std::string file = fixture();
  CHECK(refusal_of(file) == nothing_thrown);
  CHECK_THAT(refusal_of(""), contains("f.keel: it is not a saved Keel program"));
  CHECK_THAT(refusal_of("\x93NUMPY"), contains("not a saved Keel program"));
  CHECK_THAT(refusal_of(replaced(file, "program 1 ", "program 3 ")), contains("format 3, from a newer Keel"));
  CHECK_THAT(refusal_of(file + "\n"), contains("damaged"));
  for (std::size_t at = 13; at < file.size(); at += at / 4) {
    std::string flipped = file;
    flipped[at] ^= 0x40;
    CHECK_THAT(refusal_of(flipped), contains("damaged"));
    CHECK_THAT(refusal_of(file.substr(0, at)), contains("damaged"));
  }
}

TEST_CASE("a program that is ill-formed or ill-typed is refused, with the cause") {
  CHECK_THAT(refusal_with(R"("op":"add")", R"("op":"sqrt")"), contains("an ill-typed scalar operation"));
  CHECK_THAT(refusal_with(R"("op":"add")", R"json("op":"add; exit(1)")json"),
             contains("an unknown name, 'add; exit(1)'"));
  CHECK_THAT(refusal_with(R"("op":"add")", R"("op":"argument")"), contains("an instruction with the wrong operands"));
  CHECK_THAT(refusal_with(R"("inputs":[[)", R"("inputs":[[9999)"), contains("an operand that is no earlier value"));
  CHECK_THAT(refusal_with(R"("parent":0)", R"("parent":1)"), contains("region"));
  CHECK_THAT(refusal_with(R"("bytes":12)", R"("bytes":8)"), contains("a captured array of another size"));
  CHECK_THAT(refusal_with(R"("rank":2)", R"("rank":1)"), contains("signature"));
  CHECK_THAT(refusal_with(R"("home":0)", R"("home":-1)"), contains(R"("home" that is not an integer in its range)"));
  CHECK_THAT(refusal_with(R"("nodes")", R"("notes")"), contains(R"(lacks "nodes")"));
  CHECK_THAT(refusal_of(sealed(std::string(1'000'000, '['))), contains("not a JSON object"));
  CHECK_THAT(refusal_with_element(element("complex")), contains("a complex number that is not of f32 or f64"));
}

TEST_CASE("scalar code that has inputs in place of captures is refused") {
  const std::string body = body_of(fixture());
  const std::regex scalar(
      R"(("captures":)([\[\]\d,]{7,})(,"checks":\[\],"extras":\[\],"function":\d+,"home":0,"inputs":)\[\](,"node":"map","shape":\[\]))");
  CHECK_THAT(refusal_of(sealed(std::regex_replace(body, scalar, "$1[]$3$2$4"))),
             contains("a node with the wrong operands"));
}

// Each check gets a copy of its site, so a long text that many shared would take the square of the file's size.
TEST_CASE("checks may not share a site") {
  CHECK(refusal_with_function("," + instruction("check", "0"), "") == nothing_thrown);
  CHECK_THAT(refusal_with_function(repeated("," + instruction("check", "0"), 2), ""),
             contains("two checks with one site"));
}

TEST_CASE("past each limit of a program, the limit is named") {
  const auto branches = [](int depth) {
    std::string values;
    std::string regions;
    for (int k = 0; k < depth; ++k) {
      const int home = 2 * k;
      values.insert(0,
                    "," + instruction("branch", "0", home, std::to_string(home + 1) + "," + std::to_string(home + 2)));
      regions += repeated("," + region(std::to_string(home)), 2);
    }
    return refusal_with_function(values, regions);
  };
  CHECK(branches(256) == nothing_thrown);
  CHECK_THAT(branches(257), contains("more than 256 regions inside one another"));

  CHECK(refusal_with_function("", "", 30) == nothing_thrown);
  CHECK_THAT(refusal_with_function("", "", 31), contains("more than 30 values that one check shows"));

  CHECK_THAT(refusal_with(R"("rank":2)", R"("rank":9)"), contains("more than 8 axes"));
  CHECK_THAT(refusal_with(R"("shape":[[0,0])", R"("shape":[)" + repeated("[0,0]", 9, ",")),
             contains("more than 8 axes"));

  const std::string number = element("number");
  CHECK_THAT(refusal_with_element(element("list", 201, number)), contains("more than 200 items"));
  CHECK_THAT(refusal_with_element(element("list", 67, element("list", 3, number))), contains("more than 200 numbers"));

  std::string nested = number;
  for (int depth = 3; depth < 65; ++depth) nested = element("tuple", 0, nested);
  CHECK_THAT(refusal_with_element(nested), contains("more than 64 objects inside one another"));
}

TEST_CASE("whichever number of a program changes, it is loaded or refused") {
  const std::string body = body_of(fixture());
  const std::regex number(R"([:,\[](\d+|null))");
  constexpr int stride = 11;  // All of them take ten times as long.
  int seen = 0;
  int refused = 0;
  for (std::sregex_iterator match(body.begin(), body.end(), number), end; match != end; ++match) {
    if (seen++ % stride != 0) continue;
    for (const char* value : {"0", "1", "3", "4000000000"}) {
      CAPTURE(match->position(1), value);
      const std::string changed = std::string(body).replace(match->position(1), match->length(1), value);
      refused += refusal_of(sealed(changed)) != nothing_thrown ? 1 : 0;
    }
  }
  CHECK(refused > seen / stride);
}

TEST_CASE("no text of a file reaches a kernel") {
  std::string body = replaced(body_of(fixture()), "tag {} is negative", R"(*/\"\n#error PLANTED\n tag {} is negative)");
  body = std::regex_replace(body, std::regex("everything[.]hpp"), R"(\n#error PLANTED\neverything.hpp)");
  const Folder folder;
  const Context own = make_context({.dump_source = folder / "kernels"});
  check_everything(own.load<Everything>(folder.write("f", sealed(body))));
  CHECK_THAT(own.report(), !contains("\n#error"));
  if (own.device().backend == "interpreter") return;
  for (const auto& kernel : std::filesystem::directory_iterator(folder / "kernels"))
    CHECK(content_of(kernel).find("PLANTED") == std::string::npos);
}

}  // namespace
}  // namespace keel::test
