#include "ir/structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "keel/detail/operations.hpp"

namespace keel::detail::ir {
namespace {

/// Passes recurse along regions. Tracing allows 62 scopes, and a guard or a view may add some.
constexpr std::size_t max_depth = 256;

/// The regions of a function or graph, which must form a tree. Each but the first has an owner that follows all in it.
class RegionTree {
 public:
  template <class Regions>
  explicit RegionTree(const Regions& regions)
      : parents_(collect(regions, [](const auto& region) { return region.parent; })), owners_(regions.size(), none) {
    ensure(!parents_.empty() && parents_[0] == none, "no outermost region");
    for (Id region = 0; region < parents_.size(); ++region) {
      std::size_t depth = 0;
      for (Id outer = region; outer != 0; outer = parents_[outer]) {
        ensure(outer < parents_.size() && ++depth < parents_.size(), "regions that form no tree");
        ensure_at_most(depth, max_depth, "regions inside one another");
      }
    }
  }

  /// Call it for each member in order, with the regions that it owns.
  void add(Id id, Id home, const std::array<Id, 2>& owned, std::size_t count) {
    ensure(home < owners_.size() && owners_[home] == none, "a member of no open region");
    for (std::size_t k = 0; k < owned.size(); ++k) {
      const Id region = owned[k];
      ensure(
          k < count ? region < owners_.size() && parents_[region] == home && owners_[region] == none : region == none,
          "a branch or loop with the wrong regions");
      if (k < count) owners_[region] = id;
    }
  }

  /// Afterwards: whether a region can give that member as a result.
  [[nodiscard]] bool can_give(Id region, Id id, Id home) const {
    Id outer = region;
    while (outer != none && outer != home) outer = parents_[outer];
    return outer != none && id < owners_[region];
  }

  void finish() const { ensure(std::ranges::count(owners_, none) == 1, "a region that nothing owns"); }

 private:
  Ids parents_, owners_;
};

std::size_t region_count(Op op) { return op == Op::for_loop || op == Op::nest ? 1 : is_control(op) ? 2 : 0; }

bool is_word_of(Type type, Word word) { return type == Type::boolean ? word <= 1 : load_word(type, &word) == word; }

bool is_scalar(const Instruction& value) {
  return !is_control(value.op) && (value.op != Op::parameter || value.immediate == 0);
}

/// Whether it has the operands and the immediate that its operation needs. Its operands exist.
bool is_complete(const Function& function, const Instruction& value) {
  const Ids& operands = value.operands;
  const auto operand = [&](std::size_t k) -> const Instruction& { return function[operands[k]]; };
  const bool takes_other = value.op == Op::load || value.op == Op::result;
  for (std::size_t k = takes_other ? 1 : 0; k < operands.size(); ++k) {
    if (!is_scalar(operand(k))) return false;
  }
  switch (value.op) {
    case Op::argument:
    case Op::nest: return false;
    case Op::constant: return operands.empty() && is_word_of(value.type, value.immediate);
    case Op::parameter: return operands.empty() && value.immediate <= (value.home == 0 ? max_rank : 0);
    case Op::load:
      return operands.size() > 1 && operand(0).op == Op::parameter && operand(0).immediate == operands.size() - 1;
    case Op::check: return value.immediate < function.sites.size() && value.type == Type::boolean;
    case Op::bit_cast: return operands.size() == 1 && size_of(operand(0).type) == size_of(value.type);
    case Op::cast:
      return operands.size() == 1 &&
             (is_narrow_float(value.type) ? operand(0).type == Type::f32
                                          : !is_narrow_float(operand(0).type) || value.type == Type::f32);
    case Op::branch: return operands.size() == 1 && operand(0).type == Type::boolean;
    case Op::for_loop: return operands.size() >= 2 && operand(0).type == Type::i64 && operand(1).type == Type::i64;
    case Op::result: {
      if (operands.size() != 1 || !is_control(operand(0).op)) return false;
      const Ids& results = function.regions[operand(0).regions[operand(0).op == Op::while_loop ? 1 : 0]].results;
      return value.immediate < results.size() && function[results[value.immediate]].type == value.type;
    }
    default: return true;
  }
}

/// Whether a node has the operands that its operation needs, of the right ranks. They exist.
class NodeCheck {
 public:
  NodeCheck(const Graph& graph, const Node& node)
      : graph_(graph), node_(node), inputs_(node.inputs()), extras_(node.extras()) {}

  bool operator()(const Parameter& parameter) const { return is_leaf() && (!parameter.on_host || node_.rank() == 0); }

  bool operator()(const Constant& constant) const {
    return is_leaf() && node_.rank() == 0 && is_word_of(node_.types[0], constant.word);
  }

  /// Scalar code takes all its operands as captures.
  bool operator()(const Map& map) const {
    return fits(map.function) && have_rank(inputs_, node_.rank()) && extras_.empty() &&
           (node_.rank() > 0 || inputs_.empty());
  }
  bool operator()(const Reshape& /*reshape*/) const { return has_like_inputs() && extras_.empty(); }

  bool operator()(const Reindex& reindex) const {
    return has_like_inputs() && reindex.axes.size() == input_rank() &&
           are_scalars(extras_, Types(2 * input_rank(), Type::i64)) &&
           std::ranges::all_of(reindex.axes, [&](Id axis) { return axis == none || axis < node_.rank(); });
  }

  bool operator()(const Stencil& stencil) const {
    if (node_.rank() == 0 || !fits(stencil.function) || !have_rank(inputs_, node_.rank()) ||
        stencil.rules.size() != inputs_.size())
      return false;
    Types constants;
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      if (stencil.rules[k] == Stencil::Rule::constant) constants.push_back(graph_.type_of(inputs_[k]));
    }
    return are_scalars(extras_, constants) && std::ranges::all_of(stencil.taps, [&](const Stencil::Tap& tap) {
             return tap.input < inputs_.size() && tap.offsets.size() == node_.rank() &&
                    std::ranges::all_of(tap.offsets, [](std::int64_t offset) { return std::in_range<int>(offset); });
           });
  }

  bool operator()(const Fold& fold) const {
    return combines(fold) && node_.rank() == input_rank() - (fold.segmented ? 0 : fold.end_axis - fold.first_axis);
  }

  bool operator()(const Scan& scan) const {
    return combines(scan) && node_.rank() == input_rank() && scan.end_axis == scan.first_axis + 1 &&
           (scan.has_initial || !scan.exclusive);
  }

  bool operator()(const Permute& permute) const {
    return (!permute.combine || fits(permute.combine)) && has_like_inputs() && have_rank(extras_, node_.rank()) &&
           types_of(inputs_) == joined(Types{Type::i64}, node_.types) && types_of(extras_) == node_.types &&
           (!permute.keeps_rows || (node_.rank() > 0 && input_rank() > 0));
  }

  bool operator()(const Sort& sort) const {
    return node_.rank() > 0 && have_rank(inputs_, node_.rank()) && sort.keys > 0 && sort.keys <= inputs_.size();
  }

  bool operator()(const Filter& /*filter*/) const {
    return has_like_inputs() && input_rank() == 1 && graph_.type_of(inputs_[0]) == Type::boolean && node_.rank() == 0 &&
           node_.types == Types{Type::i64};
  }

  bool operator()(const Update& update) const {
    const std::size_t width = node_.types.size();
    if (!has_like_inputs() || types_of(inputs_) != node_.types || update.axes.size() != node_.rank() ||
        extras_.size() < width)
      return false;
    // Each axis of the slice runs along one of the array, in order.
    Id next = 0;
    return have_rank(extras_.first(width), node_.rank()) && types_of(extras_.first(width)) == node_.types &&
           are_scalars(extras_.subspan(width), Types(2 * node_.rank(), Type::i64)) &&
           std::ranges::all_of(update.axes, [&](Id axis) { return axis == none || axis == next++; }) &&
           next == input_rank();
  }

  bool operator()(const Call& call) const {
    return !node_.types.empty() && node_.types == Types(node_.types.size(), node_.types[0]) && extras_.empty() &&
           node_.captures().empty() && types_of(inputs_) == Types(inputs_.size(), node_.types[0]) &&
           std::visit(*this, call.routine);
  }

  bool operator()(const Fourier& fourier) const {
    return (node_.types[0] == Type::f32 || node_.types[0] == Type::f64) && have_rank(inputs_, node_.rank()) &&
           fourier.axes > 0 && fourier.axes <= node_.rank() &&
           inputs_.size() == (fourier.transform == Transform::from_real ? 1 : 2) &&
           node_.types.size() == (fourier.transform == Transform::to_real ? 1 : 2);
  }

  bool operator()(const Einsum& einsum) const {
    Ranks ranks;
    std::string letters;
    for (const Einsum::Operand& operand : einsum.operands) {
      ranks.resize(ranks.size() + (operand.is_complex ? 2 : 1), operand.letters.size());
      letters += operand.letters;
    }
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    const auto is_kept = [&](char c) {
      return std::ranges::count(einsum.result, c) == 1 && std::ranges::count(letters, c) > 0;
    };
    const Type type = node_.types[0];
    const bool is_complex = ranks.size() > einsum.operands.size();
    return !ranks.empty() && einsum.operands.size() <= max_factors && ranks_of(inputs_) == ranks &&
           einsum.result.size() == node_.rank() && std::ranges::all_of(letters, is_letter) &&
           std::ranges::all_of(einsum.result, is_kept) && node_.types.size() == (is_complex ? 2 : 1) &&
           size_of(type) >= (is_floating(type) ? 4 : 8);
  }

  [[nodiscard]] bool takes_matrices(std::size_t count) const {
    return (node_.types == Types{Type::f32} || node_.types == Types{Type::f64}) && node_.rank() == 2 &&
           inputs_.size() == count && have_rank(inputs_, 2);
  }
  bool operator()(const Solve& /*solve*/) const { return takes_matrices(2); }
  bool operator()(const Cholesky& /*cholesky*/) const { return takes_matrices(1); }

  bool operator()(const Factorise& /*factorise*/) const { return false; }
  bool operator()(const Precomputed& /*scalar*/) const { return false; }
  bool operator()(const FlaggedScan& /*scan*/) const { return false; }
  bool operator()(const RadixSort& /*sort*/) const { return false; }
  bool operator()(const InterleavedFourier& /*fourier*/) const { return false; }
  bool operator()(const Product& /*product*/) const { return false; }
  bool operator()(const Reduce& /*reduce*/) const { return false; }
  bool operator()(const WordSort& /*sort*/) const { return false; }
  bool operator()(const Tile& /*tile*/) const { return false; }
  bool operator()(const Exchange& /*exchange*/) const { return types_of(inputs_) == node_.types; }

  bool operator()(const Control& control) const {
    if (control.op == Op::branch)
      return inputs_.empty() && are_scalars(extras_, {Type::boolean}) && has_no_parameters(control);
    if (control.op == Op::nest) {
      const Types index(extras_.size(), Type::i64);
      return inputs_.empty() && !index.empty() && index.size() <= max_rank && are_scalars(extras_, index) &&
             are_scalars(graph_.regions[control.body()].parameters, index);
    }
    const bool is_counted = control.op == Op::for_loop;
    if (!(is_counted || control.op == Op::while_loop) || !are_scalars(extras_, Types(is_counted ? 2 : 0, Type::i64)))
      return false;
    const std::vector<std::size_t> state = ranks_of(inputs_);
    const Graph::Region& first = graph_.regions[control.regions[0]];
    const Graph::Region& body = graph_.regions[control.body()];
    return ranks_of(body.results) == state &&
           ranks_of(body.parameters) == joined(Ranks(is_counted ? 1 : 0, 0), state) &&
           (is_counted || (ranks_of(first.parameters) == state && ranks_of(first.results) == Ranks{0}));
  }

  bool operator()(const Result& result) const {
    if (inputs_.size() != 1 || node_.types.size() != 1) return false;
    const Node& source = graph_[inputs_[0]];
    Refs given;
    if (const auto* control = source.as<Control>()) given = graph_.regions[control->body()].results;
    if (source.as<Filter>() != nullptr) given = joined(source.inputs(), source.inputs().subspan(1));
    return result.index < given.size() && (result.index > 0 || source.as<Filter>() == nullptr) &&
           graph_.type_of(given[result.index]) == node_.types[0] &&
           (is_nest(source) ? node_.rank() > 0 : graph_[given[result.index]].rank() == node_.rank());
  }

 private:
  using Types = std::vector<Type>;
  using Ranks = std::vector<std::size_t>;
  using Span = std::span<const Ref>;

  [[nodiscard]] Types types_of(Span refs) const {
    return collect(refs, [&](Ref ref) { return graph_.type_of(ref); });
  }
  [[nodiscard]] Ranks ranks_of(Span refs) const {
    return collect(refs, [&](Ref ref) { return graph_[ref].rank(); });
  }
  [[nodiscard]] bool have_rank(Span refs, std::size_t rank) const {
    return std::ranges::all_of(refs, [&](Ref ref) { return graph_[ref].rank() == rank; });
  }
  [[nodiscard]] bool are_scalars(Span refs, const Types& types) const {
    return have_rank(refs, 0) && types_of(refs) == types;
  }
  [[nodiscard]] std::size_t input_rank() const { return graph_[inputs_[0]].rank(); }
  [[nodiscard]] bool has_like_inputs() const { return !inputs_.empty() && have_rank(inputs_, input_rank()); }
  [[nodiscard]] bool is_leaf() const { return node_.types.size() == 1 && inputs_.empty() && extras_.empty(); }

  [[nodiscard]] bool has_no_parameters(const Control& branch) const {
    const Graph::Region& first = graph_.regions[branch.regions[0]];
    const Graph::Region& second = graph_.regions[branch.regions[1]];
    return first.parameters.empty() && second.parameters.empty() && ranks_of(first.results) == ranks_of(second.results);
  }

  /// Whether the function's last parameters have the ranks of the captures, and its others are scalars.
  [[nodiscard]] bool fits(const FunctionPtr& function) const {
    const Span captures = node_.captures();
    if (!function || function->parameters().size() < captures.size()) return false;
    const Ranks ranks = collect(function->parameters(), [&](Id id) { return std::size_t{(*function)[id].immediate}; });
    return ranks == joined(Ranks(ranks.size() - captures.size(), 0), ranks_of(captures));
  }

  [[nodiscard]] bool combines(const Combining& along) const {
    if (!fits(along.combine) || !has_like_inputs() || types_of(inputs_) != node_.types ||
        along.first_axis > along.end_axis || along.end_axis > input_rank()) {
      return false;
    }
    const Types initial = along.has_initial ? node_.types : Types{};
    if (!along.segmented) return are_scalars(extras_, initial);
    return !extras_.empty() && are_scalars(extras_.first(extras_.size() - 1), initial) &&
           graph_[extras_.back()].rank() == 1 && is_integer(graph_.type_of(extras_.back())) &&
           along.first_axis + 1 == along.end_axis && along.end_axis == input_rank();
  }

  const Graph& graph_;
  const Node& node_;
  Span inputs_, extras_;
};

}  // namespace

void ensure_at_most(std::size_t count, std::size_t limit, std::string_view what) {
  if (count > limit) fail_internally(fmt::format("more than {} {}", limit, what));
}

void verify_structure(const Function& function) {
  RegionTree tree(function.regions);
  std::vector<Ids> parameters(function.regions.size());
  for (Id id = 0; id < function.values.size(); ++id) {
    const Instruction& value = function[id];
    tree.add(id, value.home, value.regions, region_count(value.op));
    ensure(std::ranges::all_of(value.operands, [&](Id operand) { return operand < id; }),
           "an operand that comes later");
    if (value.op == Op::parameter) parameters[value.home].push_back(id);
  }
  tree.finish();
  for (Id number = 0; number < function.regions.size(); ++number) {
    const Function::Region& region = function.regions[number];
    Ids listed = region.parameters;
    std::ranges::sort(listed);
    ensure(listed == parameters[number], "a region that lists other parameters than it has");
    for (const Id result : region.results) {
      ensure(result < function.values.size() && is_scalar(function[result]) &&
                 tree.can_give(number, result, function[result].home),
             "a result that its region cannot give");
    }
  }
  std::unordered_set<Word> used_sites;
  for (const Instruction& value : function.values) {
    ensure(is_complete(function, value), "an instruction with the wrong operands");
    ensure(value.op != Op::branch || (parameters[value.regions[0]].empty() && parameters[value.regions[1]].empty()),
           "a branch with parameters");
    ensure(value.op != Op::check || used_sites.insert(value.immediate).second, "two checks with one site");
  }
  for (const Site& site : function.sites) ensure_at_most(site.shown.size(), max_shown, "values that one check shows");
}

void verify_structure(const Graph& graph) {
  RegionTree tree(graph.regions);
  std::unordered_set<const Function*> verified{nullptr};
  std::vector<Refs> parameters(graph.regions.size());
  const auto is_value = [&](Ref ref) { return ref.node < graph.nodes.size() && ref.result < graph[ref].types.size(); };
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const auto* control = node.as<Control>();
    tree.add(id, node.home, control != nullptr ? control->regions : std::array{none, none},
             control != nullptr ? region_count(control->op) : 0);
    for (std::size_t k = 0; k < node.all.size(); ++k) {
      const Ref operand = node.all[k];
      const bool may_be_control = k == 0 && node.as<Result>() != nullptr && node.inputs().size() == 1;
      ensure(operand.node < id && (may_be_control ? operand.result == 0 : is_value(operand)),
             "an operand that is no earlier value");
    }
    ensure_at_most(node.rank(), max_rank, "axes in an array");
    ensure(node.types.empty() == (control != nullptr) &&
               (node.captures().empty() || function_of(node.operation) != nullptr),
           "a node of no possible form");
    for (const Ref check : node.checks()) ensure(graph[check].rank() == 0, "a check that is no scalar");
    if (const Function* function = function_of(node.operation); verified.insert(function).second)
      verify_structure(*function);
    if (node.as<Parameter>() != nullptr) parameters[node.home].push_back({id, 0});
  }
  tree.finish();
  for (Id number = 0; number < graph.regions.size(); ++number) {
    const Graph::Region& region = graph.regions[number];
    Refs listed = region.parameters;
    std::ranges::sort(listed);
    ensure(listed == parameters[number], "a region that lists other parameters than it has");
    for (const Ref result : region.results)
      ensure(is_value(result) && tree.can_give(number, result.node, graph[result].home),
             "a result that its region cannot give");
  }
  for (const Node& node : graph.nodes)
    ensure(std::visit(NodeCheck(graph, node), node.operation), "a node with the wrong operands");
}

}  // namespace keel::detail::ir
