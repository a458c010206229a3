#include "trace/inline_function.hpp"

#include "trace/library.hpp"

namespace keel::detail::trace {
namespace {

using ir::Id;

class Inliner {
 public:
  Inliner(const ir::Function& function, Location source)
      : function_(function), source_(source), values_(function.values.size()) {}

  Values region(Id number, Fields arguments) {
    const ir::Function::Region& code = function_.regions[number];
    for (std::size_t k = 0; k < arguments.size(); ++k) values_[code.parameters[k]] = {arguments[k]};
    for (const Id id : code.body) values_[id] = instruction(function_[id]);
    return values_of(code.results);
  }

 private:
  [[nodiscard]] Values values_of(const ir::Ids& ids) const {
    return collect(ids, [&](Id id) { return values_[id][0]; });
  }

  Values instruction(const ir::Instruction& value) {
    const Values operands = values_of(value.operands);
    const auto first = [&](Fields arguments) { return region(value.regions[0], arguments); };
    const auto second = [&](Fields arguments) { return region(value.regions[1], arguments); };
    const auto layout = [&] {
      return StateLayout{{function_.regions[value.regions[value.op == Op::while_loop ? 1 : 0]].results.size()}};
    };
    switch (value.op) {
      case Op::constant: return {literal(value.type, value.immediate)};
      case Op::result: return {values_[value.operands[0]][value.immediate]};
      case Op::load: return load(Fields(operands).first(1), Fields(operands).subspan(1), source_);
      case Op::branch: return branch(operands[0], layout(), first, second, source_);
      case Op::while_loop: return while_loop(operands, layout(), first, second, source_);
      case Op::for_loop:
        return for_loop(operands[0], operands[1], Fields(operands).subspan(2), layout(), first, source_);
      case Op::reduce: return reduce_loop(operands[0], first, second, source_);
      case Op::check:
        return make(Instruction{Op::check, 1, std::make_shared<const ir::Site>(function_.sites[value.immediate])},
                    {value.type}, {.inputs = operands}, source_);
      default: return make(Instruction{value.op}, {value.type}, {.inputs = operands}, source_);
    }
  }

  const ir::Function& function_;
  Location source_;
  std::vector<Values> values_;
};

}  // namespace

Values inline_function(const ir::Function& function, Fields arguments, Location source) {
  return Inliner(function, source).region(0, arguments);
}

}  // namespace keel::detail::trace
