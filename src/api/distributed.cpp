#include "api/distributed.hpp"

#include <algorithm>

#include "ir/print.hpp"
#include "ir/structure.hpp"
#include "ir/verify.hpp"
#include "support/host_memory.hpp"

namespace keel::detail {
namespace {

using distribute::Form;
using runtime::Blocks;
using runtime::Ranks;

std::int64_t integer_in(const runtime::Result& scalar) {
  std::int64_t value = 0;
  scalar.storage->read_all(&value);
  return value;
}

}  // namespace

void refuse_part(const runtime::Storage& storage) {
  if (!storage.differs_among_ranks()) return;
  throw UsageError(
      "a rank's `part` was given where an array of all ranks is needed. Work on it in an ordinary Context and save it "
      "with keel::save_npy, or join the parts with keel::mpi::from_parts.");
}

void together_on(Ranks& ranks, std::string_view what, std::span<const runtime::Argument> arguments,
                 const std::function<void()>& work) {
  std::vector<std::int64_t> marks;
  std::exception_ptr failure;
  try {
    for (const runtime::Argument& argument : arguments) {
      const auto* storage = std::get_if<runtime::StoragePtr>(&argument);
      if (storage != nullptr) refuse_part(**storage);
      marks.push_back(storage != nullptr ? (*storage)->fingerprint(ranks)
                                         : ir::from_word<std::int64_t>(std::get<ir::Word>(argument)));
    }
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  ranks.together(Ranks::step(what, marks), [&] { failure ? std::rethrow_exception(failure) : work(); });
}

std::shared_ptr<const Blocks> even_blocks(std::shared_ptr<Ranks> ranks, std::int64_t rows) {
  std::vector<std::int64_t> starts;
  for (std::int64_t q = 0, count = ranks->count(); q <= count; ++q)
    starts.push_back(rows / count * q + std::min(q, rows % count));
  return std::make_shared<const Blocks>(Blocks{std::move(ranks), std::move(starts)});
}

std::shared_ptr<const Blocks> blocks_of(std::shared_ptr<Ranks> ranks, std::int64_t own_rows) {
  std::vector<std::int64_t> starts{0};
  for (const Ranks::Note& note : ranks->meet(Ranks::step("counting rows"), {own_rows}))
    starts.push_back(starts.back() + note[0]);
  return std::make_shared<const Blocks>(Blocks{std::move(ranks), std::move(starts)});
}

runtime::Result split_array(runtime::Result part, const std::shared_ptr<const Blocks>& blocks) {
  part.shape[0] = blocks->starts.back();
  const std::int64_t row_bytes =
      element_count(part.shape, {}) / std::max<std::int64_t>(part.shape[0], 1) * size_of(part.type);
  part.storage = std::make_shared<runtime::Storage>(std::move(part.storage), blocks, row_bytes);
  return part;
}

Distributed::Distributed(ir::Graph graph, runtime::Runtime& runtime, Planner planner)
    : graph_(std::move(graph)),
      name_(to_hex(digest(ir::to_string(graph_)))),
      runtime_(&runtime),
      planner_(std::move(planner)) {}

// An array that is split among other ranks counts as whole, and is gathered when it is read.
Distributed::Binding Distributed::bind(std::span<const runtime::Argument> arguments) const {
  const std::shared_ptr<Ranks>& ranks = runtime_->ranks();
  const auto own = static_cast<std::size_t>(ranks->rank());
  Binding binding{{}, joined(arguments)};
  std::vector<std::vector<std::int64_t>> uneven;
  for (runtime::Argument& argument : binding.arguments) {
    Form& form = binding.forms.emplace_back();
    auto* storage = std::get_if<runtime::StoragePtr>(&argument);
    if (storage != nullptr && *storage == nullptr) form.kind = Form::Kind::even;
    if (storage == nullptr || *storage == nullptr || !(*storage)->is_split_among(*ranks)) continue;
    const std::shared_ptr<const Blocks> blocks = (*storage)->blocks();
    *storage = (*storage)->part();
    form.kind = Form::Kind::even;
    if (blocks->starts == even_blocks(ranks, blocks->starts.back())->starts) continue;
    form = {Form::Kind::uneven, static_cast<std::size_t>(std::ranges::find(uneven, blocks->starts) - uneven.begin())};
    if (form.table == uneven.size()) uneven.push_back(blocks->starts);
  }
  extend(binding.arguments, std::array{ir::to_word(ranks->rank()), ir::to_word(ranks->count())});
  for (const std::vector<std::int64_t>& starts : uneven)
    extend(binding.arguments, std::array{ir::to_word(starts[own]), ir::to_word(starts[own + 1] - starts[own])});
  return binding;
}

Distributed::Version& Distributed::version_for(const std::vector<Form>& forms) {
  if (const auto known = versions_.find(forms); known != versions_.end()) return known->second;
  distribute::Local local = distribute::distribute(graph_, forms, runtime_->options());
  ir::verify_structure(local.graph);
  ir::verify(local.graph);
  return versions_.emplace(forms, Version{{std::move(local.graph), planner_}, std::move(local.results)}).first->second;
}

std::vector<runtime::Result> Distributed::run(std::span<const runtime::Argument> arguments) {
  const std::shared_ptr<Ranks>& ranks = runtime_->ranks();
  const std::int64_t max_gathered = runtime_->options().sizes.get("mpi.most_gathered_bytes", 1 << 16);
  std::vector<runtime::Result> results;
  together_on(*ranks, name_, arguments, [&] {
    const Binding binding = bind(arguments);
    Version& version = version_for(binding.forms);
    results = version.plans.find(binding.arguments).run(binding.arguments);
    for (const runtime::Result& result : results) result.storage->check();

    auto next = results.begin() + std::ssize(version.results);
    for (std::size_t k = 0; k < version.results.size(); ++k) {
      if (version.results[k].kind == Form::Kind::whole) continue;
      const std::int64_t rows = integer_in(*next++);
      const bool is_even = version.results[k].kind == Form::Kind::even;
      runtime::Result& result = results[k] =
          split_array(results[k], is_even ? even_blocks(ranks, rows) : blocks_of(ranks, results[k].shape[0]));
      if (const std::int64_t bytes = result.storage->bytes(); bytes <= max_gathered)
        result.storage = std::make_shared<runtime::Storage>(result.storage->copy_to_host(), bytes);
    }
    results.resize(version.results.size());
    for (const runtime::Result& result : results) result.storage->mark_as_common(ranks);
  });
  return results;
}

std::string Distributed::explain(std::span<const runtime::Argument> arguments) {
  Binding binding = bind(arguments);
  for (std::size_t k = 0; k < binding.forms.size(); ++k) {
    if (graph_[graph_.regions[0].parameters[k]].rank() == 0) binding.forms[k] = {};
  }
  return version_for(binding.forms).plans.find(binding.arguments).explain();
}

}  // namespace keel::detail
