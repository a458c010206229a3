// Each `describe` lists the members of one thing, and serves to write it and to read it.
//
// The names are the file format. Operations and types stand by name, so the order of Keel's own enums may change.
#include "io/program_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>

#include "ir/structure.hpp"
#include "ir/verify.hpp"
#include "support/forks.hpp"
#include "support/text.hpp"

namespace keel::detail {
namespace {

using nlohmann::json;
using Names = std::vector<std::string_view>;

template <class Enum, class Name>
Names names_up_to(Enum last, Name name_of) {
  Names names;
  for (int k = 0; k <= static_cast<int>(last); ++k) names.push_back(name_of(static_cast<Enum>(k)));
  return names;
}

// In the order of the values.
Names names_of(Type /*any*/) {
  return names_up_to(Type::f64, [](Type type) { return ir::name_of(type); });
}
Names names_of(Op /*any*/) {
  return names_up_to(Op::nest, [](Op op) { return ir::info(op).name; });
}
Names names_of(ErrorKind /*any*/) { return {"usage", "shape", "index", "arithmetic", "requirement", "out_of_memory"}; }
Names names_of(ir::Stencil::Rule /*any*/) { return {"clamp", "mirror", "wrap", "constant"}; }
Names names_of(ElementType::Kind /*any*/) { return {"number", "complex", "list", "tuple", "structure", "choice"}; }

/// Which alternative an `ir::Operation` holds.
enum class NodeKind : std::uint8_t {};
Names names_of(NodeKind /*any*/) {
  static_assert(std::variant_size_v<ir::Operation> == 18,
                "all but the last three, which only passes make, can be saved");
  return {"parameter", "constant", "map",    "reindex", "reshape", "stencil", "fold", "scan",
          "permute",   "sort",     "filter", "control", "result",  "update",  "call"};
}

Names names_of(Transform /*any*/) { return {"forward", "inverse", "from_real", "to_real"}; }

/// Which of the routines that have a body a call is of.
enum class RoutineKind : std::uint8_t { fourier, einsum, solve, cholesky };
Names names_of(RoutineKind /*any*/) { return {"fourier", "einsum", "solve", "cholesky"}; }

template <class Enum>
const Names& names() {
  static const Names* const all = new Names(names_of(Enum{}));
  return *all;
}

template <std::size_t K = 0>
ir::Operation empty_operation(NodeKind kind) {
  if constexpr (K + 1 < std::variant_size_v<ir::Operation>) {
    if (static_cast<std::size_t>(kind) != K) return empty_operation<K + 1>(kind);
  }
  return ir::Operation(std::in_place_index<K>);
}

/// Text that lives for ever, as the names from a user's source do.
const std::string& interned(const std::string& text) {
  static auto* const all = new std::set<std::string>;
  static Mutex mutex;
  const std::scoped_lock lock(mutex);
  return *all->insert(text).first;
}

// clang-format off
void describe(auto& io, ir::Instruction& x) {
  io("op", x.op)("type", x.type)("immediate", x.immediate)("operands", x.operands)("regions", x.regions)("home", x.home);
}
void describe(auto& io, ir::Site& x) { io("kind", x.kind)("source", x.source)("text", x.text)("shown", x.shown); }
void describe(auto& io, ir::Function::Region& x) { io("parameters", x.parameters)("results", x.results)("parent", x.parent); }
void describe(auto& io, ir::Function& x) { io("values", x.values)("regions", x.regions)("sites", x.sites); }

void describe(auto& io, ir::Parameter& x) { io("on_host", x.on_host); }
void describe(auto& io, ir::Constant& x) { io("word", x.word); }
void describe(auto& io, ir::Map& x) { io("function", x.function); }
void describe(auto& io, ir::Reindex& x) { io("axes", x.axes); }
void describe(auto& /*io*/, ir::Reshape& /*x*/) {}
void describe(auto& io, ir::Stencil::Tap& x) { io("input", x.input)("offsets", x.offsets); }
void describe(auto& io, ir::Stencil& x) { io("function", x.function)("rules", x.rules)("taps", x.taps); }
void describe(auto& io, ir::Combining& x) {
  io("function", x.combine)("first_axis", x.first_axis)("end_axis", x.end_axis)("has_initial", x.has_initial)
    ("segmented", x.segmented);
}
void describe(auto& io, ir::Scan& x) {
  describe(io("exclusive", x.exclusive)("from_right", x.from_right), static_cast<ir::Combining&>(x));
}
void describe(auto& io, ir::Permute& x) { io("function", x.combine)("collides", x.collides)("keeps_rows", x.keeps_rows); }
void describe(auto& io, ir::Sort& x) { io("keys", x.keys); }
void describe(auto& /*io*/, ir::Filter& /*x*/) {}
void describe(auto& io, ir::Control& x) { io("op", x.op)("regions", x.regions)("is_static", x.is_static); }
void describe(auto& io, ir::Result& x) { io("index", x.index); }
void describe(auto& io, ir::Update& x) { io("axes", x.axes); }
void describe(auto& /*io*/, ir::Precomputed& /*x*/) {}
void describe(auto& io, ir::Einsum::Operand& x) { io("letters", x.letters)("is_complex", x.is_complex); }
void describe(auto& /*io*/, ir::Exchange& /*x*/) {}
void describe(auto& io, ir::Graph::Region& x) { io("parameters", x.parameters)("results", x.results)("parent", x.parent); }

void describe(auto& io, ElementType& x) {
  io("kind", x.kind)("type", x.type)("length", x.length)("parts", x.parts)("name", x.name);
}
void describe(auto& io, Signature::Item& x) { io("element", x.element)("rank", x.rank)("is_array", x.is_array); }
void describe(auto& io, ProgramText::Captured& x) { io("is_array", x.is_array)(x.is_array ? "bytes" : "word", x.word); }
void describe(auto& io, ProgramText& x) {
  io("parameters", x.signature.parameters)("results", x.signature.results)("nodes", x.graph.nodes)
    ("regions", x.graph.regions)("captured", x.captured);
}
// clang-format on

void describe(auto& io, ir::Call& call) {
  auto kind = static_cast<RoutineKind>(call.routine.index());
  io("routine", kind);
  if (kind == RoutineKind::fourier) {
    auto& fourier = std::get<ir::Fourier>(call.routine);
    io("transform", fourier.transform)("axes", fourier.axes);
    return;
  }
  if (kind != RoutineKind::einsum) {
    call.routine = kind == RoutineKind::solve ? ir::Routine(ir::Solve{}) : ir::Cholesky{};
    return;
  }
  if (!std::holds_alternative<ir::Einsum>(call.routine)) call.routine = ir::Einsum{};
  auto& einsum = std::get<ir::Einsum>(call.routine);
  io("operands", einsum.operands)("result", einsum.result);
}

/// The file's name alone, since its folder says nothing on another machine.
void describe(auto& io, Location& source) {
  const std::string_view path = source.file != nullptr ? source.file : "";
  std::string_view name = path.substr(path.rfind('/') + 1);
  io("file", name)("line", source.line);
  source.file = name.empty() ? nullptr : name.data();
}

void describe(auto& io, ir::Node& node) {
  auto kind = static_cast<NodeKind>(node.operation.index());
  ir::Refs inputs = joined(node.inputs());
  ir::Refs extras = joined(node.extras());
  ir::Refs captures = joined(node.captures());
  ir::Refs shape = joined(node.shape());
  ir::Refs checks = joined(node.checks());
  io("node", kind)("inputs", inputs)("extras", extras)("captures", captures)("shape", shape)("checks", checks);
  io("types", node.types)("source", node.source)("home", node.home);
  node.set({inputs, extras, captures, shape, checks});
  if (static_cast<std::size_t>(kind) != node.operation.index()) node.operation = empty_operation(kind);
  io.has_defaults = true;  // So that a new member of an operation breaks no old file.
  std::visit([&](auto& operation) { describe(io, operation); }, node.operation);
}

template <class T>
concept List = std::ranges::range<T> && !std::convertible_to<T, std::string_view>;

/// `none` and a missing function are null. A value of the graph is `[node, result]`.
class Writer {
 public:
  template <class T>
  json write(T& x) {
    if constexpr (std::is_enum_v<T>) {
      return names<T>().at(static_cast<std::size_t>(x));
    } else if constexpr (std::is_same_v<T, ir::Id>) {
      return x == ir::none ? json() : json(x);
    } else if constexpr (std::is_same_v<T, ir::Ref>) {
      return json::array({x.node, x.result});
    } else if constexpr (std::is_same_v<T, ir::FunctionPtr>) {
      return x ? json(number_of(*x)) : json();
    } else if constexpr (List<T>) {
      json items = json::array();
      for (auto& item : x) items.push_back(write(item));
      return items;
    } else if constexpr (std::is_integral_v<T> || std::convertible_to<T, std::string_view>) {
      return x;
    } else {
      Members members{*this};
      describe(members, x);
      return std::move(members.object);
    }
  }

  json functions = json::array();

 private:
  struct Members {
    Members& operator()(const char* name, auto& member) {
      object[name] = writer.write(member);
      return *this;
    }

    Writer& writer;
    json object = json::object();
    bool has_defaults = false;
  };

  std::size_t number_of(const ir::Function& function) {
    const auto [known, is_new] = numbers_.try_emplace(function.identity, numbers_.size());
    if (!is_new) return known->second;
    ir::Function copy = function;
    functions.push_back(write(copy));
    return known->second;
  }

  std::unordered_map<Digest, std::size_t, DigestHash> numbers_;
};

class Reader {
 public:
  template <class T>
  void read(const json& from, T& x) {
    if constexpr (std::is_enum_v<T>) {
      const auto found = std::ranges::find(names<T>(), text(from));
      if (found == names<T>().end()) fail_internally(fmt::format("an unknown name, {}", quote(text(from))));
      x = static_cast<T>(found - names<T>().begin());
    } else if constexpr (std::is_same_v<T, bool>) {
      expect(from.is_boolean(), "true or false");
      x = from.get<bool>();
    } else if constexpr (std::is_integral_v<T>) {
      x = integer<T>(from);
    } else if constexpr (std::is_same_v<T, ir::Ref>) {
      std::array<ir::Id, 2> pair{};
      read(from, pair);
      x = {pair[0], pair[1]};
    } else if constexpr (std::is_same_v<T, ir::FunctionPtr>) {
      const auto number = integer<ir::Id>(from);
      expect(number == ir::none || number < functions.size(), "the number of a function");
      x = number == ir::none ? nullptr : functions[number];
    } else if constexpr (List<T>) {
      if constexpr (requires { x.resize(0); }) x.resize(from.size());
      expect(from.is_array() && from.size() == x.size(), "a list of the right length");
      for (std::size_t k = 0; k < x.size(); ++k) read(from[k], x[k]);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      x = interned(text(from));
    } else if constexpr (std::is_same_v<T, std::string>) {
      x = text(from);
    } else {
      expect(from.is_object(), "an object");
      ir::ensure_at_most(++depth_, max_depth, "objects inside one another");
      Members members{*this, from};
      describe(members, x);
      --depth_;
    }
  }

  template <class T>
  void read_member(const json& object, const char* name, T& x) {
    const auto member = object.find(name);
    if (member == object.end()) fail_internally(fmt::format("an object that lacks \"{}\"", name));
    member_ = name;
    read(*member, x);
  }

  std::vector<ir::FunctionPtr> functions;

 private:
  static constexpr std::size_t max_depth = 64;

  struct Members {
    Members& operator()(const char* name, auto& member) {
      if (!has_defaults || object.contains(name)) reader.read_member(object, name, member);
      return *this;
    }

    Reader& reader;
    const json& object;
    bool has_defaults = false;
  };

  void expect(bool holds, std::string_view wanted) const {
    if (!holds) fail_internally(fmt::format("a value in \"{}\" that is not {}", member_, wanted));
  }

  [[nodiscard]] const std::string& text(const json& from) const {
    expect(from.is_string(), "text");
    return from.get_ref<const std::string&>();
  }

  template <class T>
  [[nodiscard]] T integer(const json& from) const {
    if (std::is_same_v<T, ir::Id> && from.is_null()) return static_cast<T>(ir::none);
    expect(from.is_number_unsigned() ? std::in_range<T>(from.get<std::uint64_t>())
                                     : from.is_number_integer() && std::in_range<T>(from.get<std::int64_t>()),
           "an integer in its range");
    return from.get<T>();
  }

  const char* member_ = "";
  std::size_t depth_ = 0;
};

/// Works out what a file leaves out: each region's body, and what may fail.
ir::FunctionPtr finished(ir::Function function) {
  ir::verify_structure(function);
  ir::verify(function);
  ir::Ids checks;
  for (ir::Id id = 0; id < function.values.size(); ++id) {
    if (function[id].op == Op::check) checks.push_back(id);
  }
  const std::vector<bool> may_fail = ir::dependents(function, checks);
  for (ir::Id id = 0; id < function.values.size(); ++id) function.values[id].may_fail = may_fail[id];
  ir::compact(function);
  return std::make_shared<const ir::Function>(std::move(function));
}

}  // namespace

std::string to_json(ProgramText program) {
  Writer writer;
  json root = writer.write(program);
  root["functions"] = std::move(writer.functions);
  return root.dump(-1, ' ', false, json::error_handler_t::replace);
}

ProgramText from_json(std::string_view text) {
  const json root = json::parse(text, nullptr, false);
  ensure(root.is_object(), "text that is not a JSON object");
  Reader reader;
  std::vector<ir::Function> functions;
  reader.read_member(root, "functions", functions);
  for (ir::Function& function : functions) reader.functions.push_back(finished(std::move(function)));
  ProgramText program;
  reader.read(root, program);
  return program;
}

}  // namespace keel::detail
