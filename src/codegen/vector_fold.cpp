#include "codegen/vector_fold.hpp"

#include <fmt/format.h>

#include "codegen/c_text.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::codegen {

void VectorFold::write(const Names& totals) const {
  constexpr int width = plan::vector_parts;
  const auto fields = [&](std::string_view name, std::string_view suffix) {
    Names names;
    while (names.size() < types.size()) names.push_back(fmt::format("{}{}{}", name, names.size(), suffix));
    return names;
  };
  const auto assign = [&](const Names& variables, const Names& values) {
    for (std::size_t k = 0; k < types.size(); ++k) line(fmt::format("{} = {};", variables[k], values[k]));
  };
  const auto for_each_part = [&](int count, const std::function<void()>& body) {
    block(fmt::format("FOR_EACH_PART({})", count), body);
  };
  const Names own = fields("parts", "[part]");
  const auto add = [&] { combine(own, element("(done + part)")); };

  // A masked load is slow, so the last step reaches back into the one before it, and leaves out what it repeats.
  const auto add_rest = [&] {
    if (!may_reach_back) return block(fmt::format("FOR_EACH_PART({}) if (done + part < {})", width, length), add);
    line(fmt::format("const int repeated = (int)(done + {} - {});", width, length));
    for_each_part(width, [&] {
      const Names next = fields("next", "");
      for (std::size_t k = 0; k < types.size(); ++k)
        line(fmt::format("{} {} = {};", ir::name_of(types[k]), next[k], own[k]));
      combine(next, element(fmt::format("((i64){} - {} + part)", length, width)));
      for (std::size_t k = 0; k < types.size(); ++k)
        line(fmt::format("{0} = (int)part < repeated ? {0} : {1};", own[k], next[k]));
    });
  };

  for (std::size_t k = 0; k < types.size(); ++k)
    line(fmt::format("alignas(64) {} parts{}[{}];", stored_name(types[k]), k, parts));
  for_each_part(parts, [&] { assign(own, starts_from_elements ? element("part") : totals); });
  line(fmt::format("i64 done = {};", starts_from_elements ? parts : 0));
  for (int count = parts; count > 1; count /= 2) {
    if (count == parts || count == width)
      block(fmt::format("for (; done + {0} <= {1}; done += {0})", count, length), [&] { for_each_part(count, add); });
    if (count == width) block(fmt::format("if (done < {})", length), add_rest);
    for_each_part(count / 2, [&] { combine(own, fields("parts", fmt::format("[{} + part]", count / 2))); });
  }
  assign(totals, fields("parts", "[0]"));
}

}  // namespace keel::detail::codegen
