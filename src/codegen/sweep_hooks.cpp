#include "codegen/sweep_hooks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "codegen/c_text.hpp"
#include "codegen/declarations.hpp"
#include "codegen/emit.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

using Names = std::vector<std::string>;
using plan::Kernel;
using plan::SweepSkeleton;
using Reach = std::array<plan::Margins, 3>;

std::string macro(std::string_view head, const std::string& body) {
  std::string text = fmt::format("#define {} \\\n", head);
  for (const char c : indented(body, 2)) text += c == '\n' ? " \\\n" : std::string(1, c);
  return text + "\n\n";
}

/// A macro that gives one number of each phase's reach.
std::string reach_table(std::string_view name, const std::vector<Reach>& by_phase) {
  Names terms{"0"};
  for (std::size_t k = 0; k < 6 * by_phase.size(); ++k) {
    const plan::Margins margins = by_phase[k / 6][k / 2 % 3];
    if (const std::int64_t distance = k % 2 == 0 ? margins.before : margins.after; distance > 0)
      terms.push_back(fmt::format("(6 * (phase) + 2 * (axis) + (side) == {}) * {}", k, distance));
  }
  return fmt::format("#define {}(phase, axis, side) ({})\n", name, fmt::join(terms, " + "));
}

class SweepHooks {
 public:
  explicit SweepHooks(const Kernel& kernel) : kernel_(kernel), sweep_(std::get<SweepSkeleton>(kernel.skeleton)) {
    for (std::size_t k = 0; k < sweep_.fields.size(); ++k) {
      setting_.readers[SweepSkeleton::first_field + k] = [k](std::span<const std::string> distances) {
        return fmt::format("AT(field{}, {})", k, fmt::join(on_three_axes<std::string>(distances, "0"), ", "));
      };
    }
  }

  [[nodiscard]] std::string write() const {
    return fields() + reaches() + macro("STEP_INTERIOR(phase)", step(&SweepSkeleton::Part::interior)) +
           macro("STEP_EDGE(phase)", step(&SweepSkeleton::Part::edge)) + probes() + totals();
  }

 private:
  [[nodiscard]] std::string fields() const {
    std::string all, spread, loaded, stored, swaps;
    for (ir::Id k = 0; k < sweep_.fields.size(); ++k) {
      const SweepSkeleton::Field& field = sweep_.fields[k];
      const std::string head = fmt::format(" X(field{}, {}", k, stored_name(field.type));
      const auto with_array = [&](ir::Id argument) {
        return argument == ir::none ? ""
                                    : fmt::format("{}, args->a{}, {})", head, argument,
                                                  fmt::join(on_three_axes<std::int64_t>(field.shortfall, 0), ", "));
      };
      all += head + ")";
      if (spreads(sweep_, k)) spread += head + ")";
      loaded += with_array(field.from);
      stored += with_array(field.to);
    }
    for (const auto& [a, b] : sweep_.swaps)
      swaps += fmt::format(" X(field{}, field{}, {})", a, b, stored_name(sweep_.fields[a].type));
    return fmt::format(
        "#define FOR_EACH_TILE_FIELD(X){}\n#define FOR_EACH_LOADED(X){}\n#define FOR_EACH_STORED(X){}\n"
        "#define FOR_EACH_SPREAD(X){}\n#define FOR_EACH_SWAP(X){}\n\n",
        all, loaded, stored, spread, swaps);
  }

  [[nodiscard]] std::string reaches() const {
    const auto reach = [&](std::optional<ir::Id> field) {
      return collect(sweep_.phases, [&](const SweepSkeleton::Phase& phase) { return reach_of(phase, field); });
    };
    std::vector<Reach> spoiled = reach(std::nullopt);
    for (std::size_t k = 3; k < 3 * spoiled.size(); ++k) {
      spoiled[k / 3][k % 3].before += spoiled[k / 3 - 1][k % 3].before;
      spoiled[k / 3][k % 3].after += spoiled[k / 3 - 1][k % 3].after;
    }
    std::string text = "#define BEFORE 0\n#define AFTER 1\n" + reach_table("REACH", reach(std::nullopt)) +
                       reach_table("SPOILED", spoiled);
    for (ir::Id k = 0; k < sweep_.fields.size(); ++k) {
      if (spreads(sweep_, k)) text += reach_table(fmt::format("REACH_field{}", k), reach(k));
    }
    return text + "\n";
  }

  [[nodiscard]] std::string step(plan::Stage SweepSkeleton::Part::*which) const {
    Names parameters{"c[2]"};
    if (sweep_.margin.size() > 1) parameters.emplace_back("c[0]");
    if (sweep_.margin.size() > 2) parameters.emplace_back("c[1]");
    parameters.insert(parameters.end(), {"c[2]", "done"});

    std::string body;
    for (std::size_t phase = 0; phase < sweep_.phases.size(); ++phase) {
      const bool folds = kernel_.combine && phase + 1 == sweep_.phases.size();
      std::string parts = folds ? "Value value;\n" : "";
      for (const SweepSkeleton::Part& part : sweep_.phases[phase].parts) {
        const ir::Function& function = *(part.*which).function;
        Code code = emit(function, parameters, function.results(), 0, {}, setting_);
        for (std::size_t k = 0; k < code.results.size(); ++k)
          code.statements += fmt::format(fmt::runtime(folds ? "value.field{} = {};\n" : "SET(field{}, {});\n"),
                                         part.fields[k], code.results[k]);
        parts += fmt::format("{{\n{}}}\n", indented(code.statements, 2));
      }
      body += fmt::format("if ((phase) == {}) {{\n{}}}\n", phase, indented(parts + (folds ? "ADD(value);\n" : ""), 2));
    }
    return body;
  }

  /// Some of what a record's stage yields for its element `i`.
  [[nodiscard]] Code yields(const SweepSkeleton::Record& record, std::size_t first, std::size_t count) const {
    const ir::Function& function = *record.stage.function;
    Names parameters(1 + record.space.size(), "i");
    parameters.emplace_back("done");
    for (std::size_t k = 0; k < kernel_.value_types.size(); ++k) parameters.push_back(fmt::format("total.field{}", k));
    return emit(function, parameters, std::span(function.results()).subspan(first, count),
                first_site(kernel_, function), {}, setting_);
  }

  [[nodiscard]] std::string store(const SweepSkeleton::Record& record) const {
    const ir::Ids& targets = record.permute.targets;
    const Code code = yields(record, 1, 1 + targets.size());
    std::string text = code.statements + code.raise;
    for (std::size_t k = 0; k < targets.size(); ++k)
      text += fmt::format("args->a{}[{}] = {};\n", targets[k], code.results[0], code.results[1 + k]);
    return text;
  }

  /// Statements that run `head`, in which `count` is the number of a record's elements, with `body` after it.
  [[nodiscard]] std::string for_record(const SweepSkeleton::Record& record, std::string_view head,
                                       const std::string& body, std::string_view tail = "") const {
    const Code size = yields(record, 0, 1);
    return fmt::format("{{\n  i64 count;\n  {{\n{}    count = {};\n  }}\n  {} {{\n{}  }}\n{}}}\n",
                       indented(size.statements, 4), size.results[0], head, indented(body, 4), tail);
  }

  [[nodiscard]] std::string probes() const {
    constexpr std::string_view if_own = "if (i >= 0 && i < count)", pass_on = "  i -= count;\n";
    const std::size_t rank = sweep_.margin.size();
    std::string locate, record_all = "i64 i = probe;\n";
    for (const SweepSkeleton::Record& record : sweep_.records) {
      if (!record.is_probe) continue;
      const Code place = yields(record, 2 + record.permute.targets.size(), rank);
      const std::array c = on_three_axes<std::string>(place.results, "0");
      locate += for_record(record, if_own,
                           fmt::format("{}c[0] = {};\nc[1] = {};\nc[2] = {};\n", place.statements, c[0], c[1], c[2]),
                           pass_on);
      record_all += for_record(record, if_own, store(record), pass_on);
    }
    return fmt::format("DEVICE void locate_probe(const Args* args, i64 i, i64* c) {{\n{}}}\n\n", indented(locate, 2)) +
           macro("RECORD_PROBE(probe)", fmt::format("{{\n{}}}\n", indented(record_all, 2)));
  }

  [[nodiscard]] std::string totals() const {
    std::string body;
    for (const SweepSkeleton::Record& record : sweep_.records) {
      if (!record.is_probe) body += for_record(record, "for (i64 i = 0; i < count; ++i)", store(record));
    }
    return kernel_.combine
               ? fmt::format("DEVICE void record_totals(const Args* args, i64 done, Value total) {{\n{}}}\n\n",
                             indented(body, 2))
               : "";
  }

  const Kernel& kernel_;
  const SweepSkeleton& sweep_;
  Setting setting_;
};

}  // namespace

std::string sweep_hooks(const Kernel& kernel) { return SweepHooks(kernel).write(); }

Reach reach_of(const SweepSkeleton::Phase& phase, std::optional<ir::Id> field) {
  Reach reach{};
  for (const auto& [read, margins] : phase.reads) {
    for (std::size_t k = 0; k < reach.size() && field.value_or(read) == read; ++k)
      reach[k].widen(on_three_axes<plan::Margins>(margins, {})[k]);
  }
  return reach;
}

bool spreads(const SweepSkeleton& sweep, ir::Id field) {
  return std::ranges::any_of(sweep.phases, [&](const SweepSkeleton::Phase& phase) {
    return std::ranges::any_of(reach_of(phase, field), [](plan::Margins margins) { return margins.widest() > 0; });
  });
}

}  // namespace keel::detail::codegen
