// The text that `explain` gives.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/plan.hpp"

namespace keel::detail::plan {
namespace {

class Printer {
 public:
  Printer(const Plan& plan, const Choices& choices) : plan_(plan), choices_(choices) {}

  std::string print() && {
    line("inputs: {}", names(plan_.blocks[0].parameters));
    print_steps(plan_.blocks[0]);
    return std::move(text_);
  }

  void operator()(const Launch& launch) { print_kernel(launch.kernel, fmt::format("kernel {}", ++kernels_)); }

  void print_kernel(std::size_t number, std::string_view label) {
    const Kernel& kernel = plan_.kernels[number];
    line("{}: {} ({}) at {}", label, kernel.name(), choices_.strategy(number), detail::to_string(kernel.source));
    std::vector<std::string> fused;
    for (const Kernel::Origin& origin : kernel.origins) {
      std::string entry = fmt::format("{} {}", origin.name, detail::to_string(origin.source));
      if (std::ranges::find(fused, entry) == fused.end()) fused.push_back(std::move(entry));
    }
    line("  fused: {}", fmt::join(fused, ", "));
    line("  reads: {}", buffers(kernel, Argument::Role::read));
    line("  writes: {}", buffers(kernel, Argument::Role::write));
    print_remarks(kernel.remarks);
  }

  void operator()(const Compute& /*compute*/) {}

  void operator()(const Transfer& transfer) {
    if (transfer.to_host) return line("wait, and read b{} back to the host", transfer.from);
    line("upload s{} to b{}", transfer.from, transfer.to);
  }

  void operator()(const Alias& alias) { line("b{} is b{} in another shape", alias.to, alias.from); }

  void operator()(const Exchange& exchange) {
    line("exchange: {}, from b{} to b{}, at {}", exchange.how.purpose, fmt::join(exchange.from, ", b"),
         fmt::join(exchange.to, ", b"), detail::to_string(exchange.source));
  }

  void operator()(const Control& control) {
    line("{} from ({}) to ({}){}", ir::info(control.op).name, names(control.initial), names(control.results),
         control.is_replayable ? ", whose rounds are alike" : "");
    print_remarks(control.remarks);
    for (std::size_t k = 0; k < 2 && control.blocks[k] != ir::none; ++k) {
      const Block& block = plan_.blocks[control.blocks[k]];
      const std::array<std::string_view, 2> roles =
          control.op == Op::branch       ? std::array<std::string_view, 2>{"then", "else"}
          : control.op == Op::while_loop ? std::array<std::string_view, 2>{"test", "body"}
                                         : std::array<std::string_view, 2>{"body"};
      line("  {} ({}):", roles[k], names(block.parameters));
      indent_ += 4;
      print_steps(block, control.op == Op::for_loop ? &control : nullptr);
      indent_ -= 4;
    }
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += std::string(indent_, ' ') + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  /// Buffers are b, and scalars on the host s.
  static std::string names(const Variables& places) {
    const auto name = [](Variable place) { return fmt::format("{}{}", place.on_host ? 's' : 'b', place.slot); };
    return fmt::format("{}", fmt::join(collect(places, name), ", "));
  }

  static std::string buffers(const Kernel& kernel, Argument::Role role) {
    std::vector<std::string> found;
    for (const Argument& argument : kernel.arguments) {
      if (argument.role == role) found.push_back(fmt::format("b{} ({})", argument.slot, ir::name_of(argument.type)));
    }
    return found.empty() ? "nothing" : fmt::format("{}", fmt::join(found, ", "));
  }

  void print_remarks(const std::vector<Remark>& remarks) {
    for (const Remark& remark : remarks) line("  {}, at {}", remark.text, detail::to_string(remark.source));
  }

  /// False if its parts run instead.
  bool print_merged(const Merged& merged, std::span<const Step> steps, const Control* loop) {
    const Kernel& kernel = plan_.kernels[merged.kernel];
    const auto* sweep = std::get_if<SweepSkeleton>(&kernel.skeleton);
    const bool repeats = sweep != nullptr && !sweep->swaps.empty();
    const std::optional<std::int64_t> rounds = choices_.rounds(merged, repeats ? loop : nullptr);
    if (rounds == 0) {
      if (sweep == nullptr) return false;
      line("{}: that would not pay at these sizes, at {}",
           repeats ? "not tiled in time" : fmt::format("the next {} kernels are not merged", merged.steps),
           detail::to_string(kernel.source));
      return false;
    }
    (*this)(Launch{merged.kernel});
    if (rounds && repeats) line("  tiled in time: {} rounds at once", *rounds);
    if (rounds) return true;
    line("  or, if the sizes that the run finds do not suit it:");
    indent_ += 4;
    for (std::size_t k = 0; k < merged.steps; ++k)
      print_kernel(std::get<Launch>(steps[k].action).kernel, fmt::format("part {}", k + 1));
    indent_ -= 4;
    return true;
  }

  void print_steps(const Block& block, const Control* loop = nullptr) {
    for (std::span steps(block.steps); !steps.empty();) {
      const auto* launch = std::get_if<Launch>(&steps.front().action);
      const bool is_merged = launch != nullptr && launch->merged && print_merged(*launch->merged, steps, loop);
      if (!is_merged) std::visit(*this, steps.front().action);
      const Slots& last_uses = is_merged ? launch->merged->last_uses : steps.front().last_uses;
      if (!last_uses.empty()) line("  done with: b{}", fmt::join(last_uses, ", b"));
      steps = steps.subspan(is_merged ? launch->merged->steps : 1);
    }
    line("results: {}", names(block.results));
  }

  const Plan& plan_;
  const Choices& choices_;
  std::string text_;
  std::size_t indent_ = 0;
  int kernels_ = 0;
};

}  // namespace

std::string to_string(const Plan& plan, const Choices& choices) { return Printer(plan, choices).print(); }

}  // namespace keel::detail::plan
