#include "codegen/targets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/c_text.hpp"
#include "plan/permutes.hpp"

namespace keel::detail::codegen {

std::string declare_target_access(const plan::Kernel& kernel, const plan::Permute& permute) {
  std::vector<std::string> places;
  std::string stores;
  for (std::size_t k = 0; k < permute.targets.size(); ++k) {
    places.push_back(fmt::format("args->a{}[target]", permute.targets[k]));
    stores += fmt::format("  {} = ({})value.field{};\n", places.back(), stored_name(kernel.value_types[k]), k);
  }
  return fmt::format(
      "DEVICE Value read_target(const Args* args, i64 target) {{\n  const Value value = {{{}}};\n  return "
      "value;\n}}\n\n"
      "DEVICE void write_target(const Args* args, i64 target, Value value) {{\n{}}}\n\n",
      fmt::join(places, ", "), stores);
}

std::string declare_float_sums(const plan::Kernel& kernel) {
  const std::vector<bool> is_sum = plan::float_sums(kernel);
  std::string sums;
  std::size_t field = 0, count = 0;
  for (const plan::Permute* part : kernel.permutes()) {
    for (const ir::Id target : part->targets) {
      if (is_sum[field]) sums += fmt::format(" X(field{}, args->a{}, {})", field, target, count++);
      ++field;
    }
  }
  return fmt::format("#define FOR_EACH_SUM(X){}\n#define FLOAT_SUMS {}\n\n", sums, count);
}

std::string declare_targets(const plan::Kernel& kernel) {
  const std::vector<plan::Permute>& parts = std::get<plan::PermuteSkeleton>(kernel.skeleton).parts;
  std::string fields;
  std::string counts;
  const std::vector<bool> sums = plan::float_sums(kernel);
  const std::vector<Type> bins = plan::bin_types(kernel);
  std::size_t field = 0;
  for (std::size_t number = 0; number < parts.size(); ++number) {
    const plan::Permute& part = parts[number];
    for (std::size_t k = 0; k < part.targets.size(); ++k, ++field) {
      const Type type = kernel.value_types[field];
      const Op op = part.basic.empty() ? Op::select : part.basic[k];
      const bool native =
          size_of(type) >= 4 && op != Op::select && op != Op::multiply && (is_integer(type) || op == Op::add);
      const char* const swap = size_of(type) == 8 ? "SWAP_64" : "SWAP_32";
      const char* const how = sums[field] ? "SUM" : native ? "NATIVE" : swap;
      fields += fmt::format(" X(field{}, {}, args->a{}, {}, {}, {}, {}, {})", field, stored_name(type), part.targets[k],
                            how, ir::info(op).name, stored_name(bins[field]),
                            literal(bins[field], analysis::neutral(op, bins[field])), number);
    }
    counts += fmt::format("(permute) == {} ? 1", number);
    for (const ir::Id extent : part.extents) counts += fmt::format(" * args->a{}", extent);
    counts += " : ";
  }
  return declare_float_sums(kernel) + fmt::format(
                                          "#define FOR_EACH_FIELD(X){}\n#define IS_ATOMIC {:d}\n#define PERMUTES "
                                          "{}\n#define TARGETS_OF(permute) ({}0)\n\n",
                                          fields, plan::updates_atomically(kernel), parts.size(), counts);
}

}  // namespace keel::detail::codegen
