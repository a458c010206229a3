#include "cli/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>
#include <optional>
#include <set>

#include "api/session.hpp"
#include "io/futhark.hpp"
#include "io/signature.hpp"
#include "keel/io.hpp"

namespace keel::detail::cli {
namespace {

Values read_number(const std::string& text, Type type, std::size_t position) {
  LoadedArray number{type};
  try {
    futhark::push_literal(number, text, 0);
  } catch (const futhark::Fault& fault) {
    throw UsageError(fmt::format("input {}: {}", position, fault.cause));
  }
  return to_array(std::move(number));
}

bool names_file(const std::string& input) {
  const std::string name = normalised(input);
  return name.ends_with(".npy") || name.ends_with(".gz");
}

/// Futhark has no `bfloat16`.
Type shown_type(Type type) { return type == Type::bf16 ? Type::f32 : type; }

std::string literal(Type stored, ir::Word word) {
  if (stored == Type::boolean) return word != 0 ? "true" : "false";
  const Type type = shown_type(stored);
  const auto value = ir::from_word<double>(ir::cast_word(stored, Type::f64, word));
  if (std::isnan(value)) return fmt::format("{}.nan", ir::name_of(type));
  if (std::isinf(value)) return fmt::format("{}{}.inf", value < 0 ? "-" : "", ir::name_of(type));
  return ir::to_string(type, type == stored ? word : ir::cast_word(stored, type, word)).append(ir::name_of(type));
}

void print_part(const HostField& field, std::span<const std::int64_t> shape, std::int64_t& next) {
  if (shape.empty()) return fmt::print("{}", literal(field.type, ir::load_word(field.type, field.data.get(), next++)));
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    fmt::print("{}", i == 0 ? "[" : ", ");
    print_part(field, shape.subspan(1), next);
  }
  fmt::print("]");
}

void print_value(const Value& value) {
  const HostField field = field_to_save(value);
  const std::vector<std::int64_t> shape = stored_shape(value);
  if (stored_size(value) == 0) {
    return fmt::print("empty([{}]{})\n", fmt::join(shape, "]["),
                      field.type == Type::boolean ? "bool" : ir::name_of(shown_type(field.type)));
  }
  std::int64_t next = 0;
  print_part(field, shape, next);
  fmt::print("\n");
}

}  // namespace

Values read_arguments(const Team& team, const Signature& signature, std::span<const std::string> inputs) {
  const std::size_t count = signature.parameters.size();
  if (inputs.size() != count && (!inputs.empty() || isatty(STDIN_FILENO) != 0)) {
    throw UsageError(
        fmt::format("the program {} takes {} inputs, and got {}", to_string(signature), count, inputs.size()));
  }
  Values fields;
  std::optional<FutharkReader> piped;
  for (std::size_t k = 0; k < count; ++k) {
    const auto& [element, rank, is_array] = signature.parameters[k];
    if (inputs.empty() || inputs[k] == "-") {
      if (!team.has_standard_input())
        throw UsageError("with --mpi, each input is a .npy file or a number, since only one rank has standard input");
      if (!piped) piped.emplace("/dev/stdin");
      for (const Type type : fields_of_element(element)) extend(fields, read_next(*piped, type, rank));
    } else if (rank == 0 && element.kind == ElementType::Kind::number && !names_file(inputs[k])) {
      extend(fields, read_number(inputs[k], element.type, k + 1));
    } else {
      extend(fields, team.read(inputs[k], element, rank));
    }
  }
  if (piped && !piped->at_end())
    throw UsageError(fmt::format("standard input has more values than the program {} takes", to_string(signature)));
  return fields;
}

void check_outputs(const Signature& signature, std::span<const std::filesystem::path> outputs) {
  if (!outputs.empty() && outputs.size() != signature.results.size()) {
    throw UsageError(fmt::format("the program {} gives {} results, and {} outputs are named", to_string(signature),
                                 signature.results.size(), outputs.size()));
  }
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& output : outputs) {
    if (!seen.insert(weakly_canonical(absolute(output))).second)
      throw UsageError(fmt::format("the output {} is named twice", output.string()));
  }
}

void write_results(const Team& team, const Signature& signature, Fields results,
                   std::span<const std::filesystem::path> outputs) {
  if (outputs.empty()) {
    for (const Value& field : results) {
      const Value all = team.whole(field);
      if (team.speaks()) print_value(all);
    }
  }
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const ElementType& element = signature.results[k].element;
    const Fields fields = results.first(fields_of_element(element).size());
    team.write(outputs[k], {element, stored_shape(fields[0]), joined(fields)});
    results = results.subspan(fields.size());
  }
}

}  // namespace keel::detail::cli
