#include "plan/plan.hpp"
namespace keel::detail::plan {
Plan make_plan(const ir::Graph&, const Target&, const Options&) { fail_internally("no device plans"); }
std::string to_string(const Plan&, const std::function<std::string(std::size_t kernel)>&) { return {}; }
}  // namespace keel::detail::plan
