#include "api/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/foreign.hpp"
#include "io/signature.hpp"
#include "keel/context.hpp"
#include "support/input.hpp"
#include "trace/inline_graph.hpp"
#include "trace/library.hpp"

namespace keel::detail {

trace::Flattened flatten_roots(Fields roots, Location source, std::span<const trace::Declared> parameters,
                               std::uint64_t own_scope) {
  for (const Value& root : roots) {
    if ((trace::term_of(root, source).depends & ~own_scope) != 0) {
      fail(ErrorKind::usage, trace::users_line(source),
           "cannot run an expression that depends on the arguments of the function being traced. Return it from that "
           "function instead.");
    }
  }
  return trace::flatten(roots, parameters);
}

std::shared_ptr<Definition> define(Signature signature, Callback body, Location source) {
  const trace::Scope scope(trace::Scope::Level::arrays, source);
  std::vector<trace::Declared> declared;
  Values values;
  for (const Signature::Item& parameter : signature.parameters) {
    const Values shape = scope.parameters(std::vector(parameter.rank, Type::i64));
    for (const Value& extent : shape) declared.push_back({extent, true});
    for (const Type type : fields_of_element(parameter.element))
      declared.push_back({values.emplace_back(trace::make_parameter(scope.id(), type, shape)), !parameter.is_array});
  }
  trace::Flattened traced = flatten_roots(body(values), source, declared, trace::bit_of(scope.id()));
  return std::make_shared<Definition>(
      Definition{std::move(signature), std::move(traced.graph), std::move(traced.arguments)});
}

Program::Program(std::shared_ptr<Session> session, std::shared_ptr<const Definition> definition)
    : session_(std::move(session)),
      definition_(std::move(definition)),
      runnable_(session_->prepare(definition_->graph)),
      fields_(collect(signature().parameters,
                      [](const Signature::Item& item) { return fields_of_element(item.element); })) {}

std::string Program::explain(std::span<const runtime::Argument> bound) const {
  if (!bound.empty() || signature().parameters.empty())
    return session_->explain(*runnable_, bound.empty() ? definition_->captured : bound);
  constexpr std::int64_t number = 100;
  std::size_t rank = 1;
  for (const Signature::Item& item : joined(signature().parameters, signature().results))
    rank = std::max(rank, item.rank);
  const std::int64_t extent = std::int64_t{1} << (24 / rank);

  std::vector<runtime::Argument> supposed;
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    const Signature::Item& item = signature().parameters[k];
    for (std::size_t axis = 0; axis < item.rank; ++axis) supposed.emplace_back(ir::to_word(extent));
    for (const Type type : fields_[k])
      item.is_array ? supposed.emplace_back(runtime::StoragePtr())
                    : supposed.emplace_back(ir::cast_word(Type::i64, type, number));
  }
  extend(supposed, definition_->captured);
  return fmt::format("supposing that each extent is {} and each number {}:\n{}", extent, number,
                     session_->explain(*runnable_, supposed));
}

std::vector<runtime::Argument> Program::bind(Fields arguments) const {
  std::vector<runtime::Argument> all;
  all.reserve(2 * arguments.size() + definition_->captured.size() + 1);
  const auto word_of = [](const Value& constant) { return trace::constant_of(constant)->immediate; };
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    for (const Value& extent : arguments[0].term()->shape()) all.emplace_back(word_of(extent));
    for (const Value& field : arguments.first(fields_[k].size())) {
      all.push_back(signature().parameters[k].is_array ? runtime::Argument{field.term()->as<trace::Stored>()->storage}
                                                       : word_of(field));
    }
    arguments = arguments.subspan(fields_[k].size());
  }
  extend(all, definition_->captured);
  return all;
}

Values Program::checked_arguments(Fields data) const {
  std::size_t count = 0;
  for (const std::vector<Type>& fields : fields_) count += fields.size();
  if (data.size() != count) {
    throw UsageError(
        fmt::format("the program {} takes {} arguments, and got {}", to_string(signature()), count, data.size()));
  }
  Values arguments;
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    const Signature::Item& item = signature().parameters[k];
    const std::vector<std::int64_t> first_shape = stored_shape(data[arguments.size()]);
    for (const Type type : fields_[k]) {
      const Value& given = data[arguments.size()];
      const std::vector<std::int64_t> shape = stored_shape(given);
      const std::size_t position = arguments.size() + 1;
      if (trace::type_of(given) != type || shape.size() != item.rank) {
        throw UsageError(fmt::format("argument {} must be {} of rank {}, and is {} of rank {}", position,
                                     ir::name_of(type), item.rank, ir::name_of(trace::type_of(given)), shape.size()));
      }
      if (shape != first_shape) {
        throw ShapeError(fmt::format("argument {} has the shape [{}], and an earlier field of the same array has [{}]",
                                     position, fmt::join(shape, ", "), fmt::join(first_shape, ", ")));
      }
      ir::Word bytes = 0;
      if (!item.is_array) copy_all(given, &bytes);
      arguments.push_back(item.is_array ? given : constant(type, &bytes));
    }
  }
  return arguments;
}

Values call_program(const Program& program, Fields arguments, Location source) {
  const runtime::Reading reading(source);
  return hold(program.run(program.bind(arguments)));
}

void call_program_into(const Program& program, Fields arguments, std::span<const Foreign> places, Location source) {
  const runtime::Reading reading(source);
  const Delivery delivery(program.session(), places, source);
  const std::vector<runtime::Argument> bound = program.bind(arguments);
  delivery.finish(program.run(bound, delivery.destinations(bound)));
}

Values inline_program(const Program& program, Fields arguments) {
  Values all;
  for (const Signature::Item& item : program.signature().parameters) {
    const std::size_t width = fields_of_element(item.element).size();
    extend(all, joined(trace::shape(arguments, {}), arguments.first(width)));
    arguments = arguments.subspan(width);
  }
  return trace::inline_graph(program.definition()->graph, all, program.definition()->captured);
}

std::string explain_program(const Program& program, Fields arguments) {
  return arguments.empty() ? program.explain() : program.explain(program.bind(arguments));
}

void save_program(const Program& program, const std::filesystem::path& path) {
  write_program(path, *program.definition());
}

std::shared_ptr<const Program> load_program(const Context& context, const std::filesystem::path& path,
                                            const Signature* wanted) {
  const auto definition = std::make_shared<const Definition>(read_program(path));
  if (wanted != nullptr && *wanted != definition->signature) {
    fail_in(path.string(), fmt::format("its signature is {}, and {} was asked for", to_string(definition->signature),
                                       to_string(*wanted)));
  }
  try {
    auto program = std::make_shared<const Program>(session_of(context), definition);
    std::ignore = program->explain();
    return program;
  } catch (const Bug& fault) {
    refuse_program(path, fault);  // The planner knows a few more rules than the verifier.
  }
}

}  // namespace keel::detail
