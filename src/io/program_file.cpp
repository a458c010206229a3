// A file is a line with the format's version, a line of JSON, and the elements of the captured arrays. The first line
// also has the checksum of the rest.
#include "io/program_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "io/elements.hpp"
#include "io/program_json.hpp"
#include "io/signature.hpp"
#include "ir/structure.hpp"
#include "ir/verify.hpp"
#include "support/host_memory.hpp"
#include "support/input.hpp"
#include "support/output.hpp"
#include "support/text.hpp"
#include "transform/transforms.hpp"

namespace keel::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "captured arrays are saved as they lie in memory");

constexpr std::string_view magic = "keel-program ";
/// Format 2 only adds kinds of node and members that have defaults, so a file of format 1 is read as it is.
constexpr std::int64_t version = 2;

/// Gives what follows the first line. Another kind of file is refused before it is read whole.
std::string read_body(const std::filesystem::path& path) {
  const std::unique_ptr<Input> input = open_file(path);
  std::string line;
  for (char c = 0; line.size() < 80 && input->read(&c, 1) == 1 && c != '\n';) line += c;
  if (!line.starts_with(magic)) input->fail("it is not a saved Keel program");
  const std::string_view rest = std::string_view(line).substr(magic.size());
  const std::string_view number = rest.substr(0, rest.find(' '));
  const std::int64_t found = to_integer(number).value_or(0);
  if (found > version)
    input->fail(fmt::format("it has format {}, from a newer Keel; this one reads formats 1 to {}", found, version));

  std::string body = input->read_rest();
  if (found < 1 || rest != fmt::format("{} {}", found, to_hex(digest(body))))
    input->fail("it is damaged: its checksum is wrong. It is binary, so a change of line ends does that too.");
  return body;
}

/// Checks each part before it counts the whole, so that no list can make the count huge.
std::size_t verified_field_count(const ElementType& element) {
  using Kind = ElementType::Kind;
  const bool is_leaf = element.kind == Kind::number || element.kind == Kind::complex;
  std::size_t count = !is_leaf ? 0 : element.kind == Kind::complex ? 2 : 1;
  for (const ElementType& part : element.parts) count += verified_field_count(part);
  if (element.kind == Kind::list) {
    ensure(element.parts.size() == 1 && element.length >= 0, "an element with an impossible list");
    ir::ensure_at_most(static_cast<std::size_t>(element.length), max_fields, "items in an element's list");
    count *= static_cast<std::size_t>(element.length);
  }
  if (element.kind == Kind::choice) {
    ensure(element.parts.size() >= 2 && element.parts[0].kind == Kind::number &&
               (element.parts[0].type == Type::boolean || element.parts[0].type == Type::u8),
           "an optional or variant with no tag or no alternative");
    ir::ensure_at_most(element.parts.size() - 1, max_alternatives, "alternatives in a variant");
  }
  ir::ensure_at_most(count, max_fields, "numbers in an element");
  ensure(!is_leaf || element.parts.empty(), "an impossible element");
  ensure(element.kind != Kind::complex || element.type == Type::f32 || element.type == Type::f64,
         "a complex number that is not of f32 or f64");
  return count;
}

/// Whether the graph's parameters and results are those of the signature and of what is captured.
class InterfaceCheck {
 public:
  explicit InterfaceCheck(const ir::Graph& graph) : graph_(graph) {}

  void run(const Signature& signature, std::span<const ProgramText::Captured> captured) {
    rest_ = graph_.regions[0].parameters;
    for (const Signature::Item& item : signature.parameters) {
      const std::vector<Type> fields = verified_fields(item);
      const std::span<const ir::Ref> shape = take(std::vector(item.rank, Type::i64), 0);
      for (const ir::Ref extent : shape) ensure(is_on_host(extent), "an extent that is not on the host");
      for (const ir::Ref field : take(fields, item.rank)) {
        ensure(std::ranges::equal(graph_[field].shape(), shape) && is_on_host(field) != item.is_array,
               "a parameter that differs from the signature");
      }
    }
    check_captured(captured);

    rest_ = graph_.regions[0].results;
    for (const Signature::Item& item : signature.results) take(verified_fields(item), item.rank);
    ensure(rest_.empty(), "more results than the signature has");
  }

 private:
  static std::vector<Type> verified_fields(const Signature::Item& item) {
    ir::ensure_at_most(item.rank, max_rank, "axes in an array");
    ensure(verified_field_count(item.element) > 0 && (item.is_array || item.rank == 0), "an impossible signature");
    return fields_of_element(item.element);
  }

  [[nodiscard]] bool is_on_host(ir::Ref parameter) const { return graph_[parameter].as<ir::Parameter>()->on_host; }

  std::span<const ir::Ref> take(const std::vector<Type>& types, std::size_t rank) {
    ensure(types.size() <= rest_.size(), "fewer values than the signature has");
    const std::span<const ir::Ref> taken = rest_.first(types.size());
    for (std::size_t k = 0; k < types.size(); ++k)
      ensure(graph_.type_of(taken[k]) == types[k] && graph_[taken[k]].rank() == rank,
             "a value of another type than the signature's");
    rest_ = rest_.subspan(types.size());
    return taken;
  }

  /// The extents of an array are captured before it.
  void check_captured(std::span<const ProgramText::Captured> captured) const {
    ensure(rest_.size() == captured.size(), "other parameters than it has values for");
    std::map<ir::Ref, std::int64_t> numbers;
    for (std::size_t k = 0; k < captured.size(); ++k) {
      const ir::Node& node = graph_[rest_[k]];
      const auto number = ir::from_word<std::int64_t>(captured[k].word);
      ensure(is_on_host(rest_[k]) != captured[k].is_array, "a captured value of the wrong kind");
      if (!captured[k].is_array) {
        numbers[rest_[k]] = number;
        continue;
      }
      std::vector<std::int64_t> factors{size_of(node.types[0])};
      for (const ir::Ref extent : node.shape()) factors.push_back(numbers.contains(extent) ? numbers.at(extent) : -1);
      ensure(checked_product(factors) == number, "a captured array of another size than its shape");
    }
  }

  const ir::Graph& graph_;
  std::span<const ir::Ref> rest_;
};

std::vector<runtime::Argument> take_captured(const ProgramText& text, std::string_view elements) {
  std::vector<runtime::Argument> arguments;
  const std::span parameters = std::span(text.graph.regions[0].parameters).last(text.captured.size());
  for (const auto& [is_array, word] : text.captured) {
    if (!is_array) {
      arguments.emplace_back(word);
      continue;
    }
    ensure(word <= elements.size(), "a captured array that is cut short");
    ensure(text.graph.type_of(parameters[arguments.size()]) != Type::boolean ||
               elements.substr(0, word).find_first_not_of("\0\1", 0, 2) == std::string_view::npos,
           "a captured bool that is neither true nor false");
    const auto bytes = static_cast<std::int64_t>(word);
    const std::shared_ptr<void> memory = allocate_host(bytes, {});
    elements.remove_prefix(elements.copy(static_cast<char*>(memory.get()), word));
    arguments.emplace_back(std::make_shared<runtime::Storage>(memory, bytes));
  }
  ensure(elements.empty(), "bytes after the last captured array");
  return arguments;
}

}  // namespace

void write_program(const std::filesystem::path& path, const Definition& definition) {
  ProgramText text{definition.signature, definition.as_saved.value_or(definition.graph), {}};
  for (const runtime::Argument& argument : definition.captured) {
    const auto* storage = std::get_if<runtime::StoragePtr>(&argument);
    text.captured.push_back(
        {storage != nullptr, storage != nullptr ? ir::to_word((*storage)->bytes()) : std::get<ir::Word>(argument)});
  }
  std::string body = to_json(std::move(text)) + '\n';
  for (const runtime::Argument& argument : definition.captured) {
    if (const auto* storage = std::get_if<runtime::StoragePtr>(&argument)) {
      const std::size_t start = body.size();
      body.resize(start + static_cast<std::size_t>((*storage)->bytes()));
      (*storage)->check_can_save();
      (*storage)->read_all(body.data() + start);
    }
  }
  write_file(path, [&](const Sink& write) {
    write(fmt::format("{}{} {}\n", magic, version, to_hex(digest(body))));
    write(body);
  });
}

Definition read_program(const std::filesystem::path& path) {
  const std::string body = read_body(path);
  const std::string_view line = std::string_view(body).substr(0, body.find('\n'));
  try {
    ProgramText text = from_json(line);
    ir::verify_structure(text.graph);
    ir::verify(text.graph);
    InterfaceCheck(text.graph).run(text.signature, text.captured);
    const std::string_view elements = std::string_view(body).substr(std::min(line.size() + 1, body.size()));
    return {std::move(text.signature), transform::harden(text.graph), take_captured(text, elements),
            std::move(text.graph)};
  } catch (const Bug& fault) {
    refuse_program(path, fault);
  }
}

void refuse_program(const std::filesystem::path& path, const Bug& fault) {
  fail_in(path.string(), fmt::format("it is not a valid program: it has {}", fault.cause()));
}

}  // namespace keel::detail
