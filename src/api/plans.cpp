#include "api/plans.hpp"
#include "support/failure.hpp"

#include <algorithm>

namespace keel::detail {

runtime::Executor& Plans::find(std::span<const runtime::Argument> arguments) {
  constexpr std::size_t max_plans = 32;
  words_.clear();
  for (const runtime::Argument& argument : arguments)
    words_.push_back(std::holds_alternative<ir::Word>(argument) ? std::get<ir::Word>(argument) : 0);

  const auto found =
      std::ranges::find_if(executors_, [&](runtime::Executor& executor) { return executor.suits(words_); });
  if (found != executors_.end()) {
    executors_.splice(executors_.begin(), executors_, found);
  } else {
    ensure(executors_.emplace_front(planner_(graph_, words_)).suits(words_),
           "a plan that does not suit the call it was made for");
    if (executors_.size() > max_plans) executors_.pop_back();
  }
  return executors_.front();
}

}  // namespace keel::detail
