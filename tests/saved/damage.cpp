// Files that are damaged, newer, or wrong inside although their checksum is right.
#include <regex>

#include "saved/everything.hpp"
#include "support/folder.hpp"
#include "support/hash.hpp"

namespace keel::test {
namespace {

std::string fixture() { return content_of(KEEL_FIXTURES "/format_1/everything.keel"); }
std::string body_of(const std::string& file) { return file.substr(file.find('\n') + 1); }
std::string sealed(const std::string& body) { return "keel-program 1 " + to_hex(detail::digest(body)) + "\n" + body; }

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

TEST_CASE("a file of another kind, a newer one and a damaged one are each refused as such") {
  const std::string file = fixture();
  CHECK(refusal_of(file) == nothing_thrown);
  CHECK_THAT(refusal_of(""), contains("f.keel: it is not a saved Keel program"));
  CHECK_THAT(refusal_of("\x93NUMPY"), contains("not a saved Keel program"));
  CHECK_THAT(refusal_of(replaced(file, "program 1 ", "program 2 ")), contains("format 2, from a newer Keel"));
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
