// The steps of a plan that move elements between ranks; `ir::Exchange` says what they mean.
//
// All that can fail comes before a meeting, so once bytes move, every rank is there to take them.
#include <algorithm>
#include <numeric>

#include "ir/op_table.hpp"
#include "runtime/execute/frame.hpp"
#include "runtime/ranks/messages.hpp"
#include "support/failure.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {
namespace {

using Window = ir::Exchange::Window<std::int64_t>;
using Rule = ir::Stencil::Rule;

struct Field {
  Address from, to;
  std::int64_t size;  // Of an element.
};

/// Rows that follow each other both in an array and in a window of it.
struct Run {
  std::int64_t in_array, in_window, count;
};

std::int64_t row_within(std::int64_t row, std::int64_t total, Rule rule) {
  if (rule != Rule::wrap && rule != Rule::mirror) return std::clamp<std::int64_t>(row, 0, total - 1);
  const std::array words{ir::to_word(row), ir::to_word(total)};
  return ir::from_word<std::int64_t>(
      ir::info(rule == Rule::wrap ? Op::wrap_index : Op::mirror_index).evaluate(Type::i64, words.data()));
}

/// Those of the rows that one rank wants which another owns.
std::vector<Run> runs_between(const Window& owner, const Window& taker, Rule rule) {
  std::vector<Run> runs;
  for (std::int64_t done = 0; done < taker.rows && owner.own_rows > 0;) {
    const std::int64_t row = row_within(taker.first + done, owner.total, rule);
    const bool goes_on = row == taker.first + done || rule == Rule::wrap;
    const std::int64_t count = goes_on ? std::min(taker.rows - done, owner.total - row) : 1;
    const std::int64_t begin = std::max(row, owner.own_first);
    const std::int64_t end = std::min(row + count, owner.own_first + owner.own_rows);
    if (begin < end) runs.push_back({begin, done + begin - row, end - begin});
    done += count;
  }
  return runs;
}

void fetch(Ranks& ranks, Device& device, Ranks::Step step, std::span<const Field> fields, const Window& own,
           Rule rule) {
  Messages messages(ranks, device);
  const auto in_source = [&](const Field& field, const Run& run) {
    return Position(field.from, (run.in_array - own.held_first) * own.row * field.size);
  };
  const auto in_result = [&](const Field& field, const Run& run) {
    return Position(field.to, run.in_window * own.row * field.size);
  };
  const auto for_each_piece = [&](const Window& owner, const Window& taker, const auto& visit) {
    for (const Run& run : own.row > 0 ? runs_between(owner, taker, rule) : std::vector<Run>{}) {
      for (const Field& field : fields)
        visit(in_source(field, run), in_result(field, run), run.count * own.row * field.size);
    }
  };
  for_each_piece(own, own, [&](Position from, Position to, std::int64_t bytes) {
    if (from.address != to.address || from.offset != to.offset) device.copy(to, from, bytes);
  });
  device.synchronize();

  const std::vector<Ranks::Note> notes =
      ranks.meet(step, {own.own_first, own.own_rows, own.first, own.rows, messages.is_direct()});
  const std::vector<Window> all = collect(notes, [&](const Ranks::Note& note) {
    return Window{own.row, own.total, 0, note[0], note[1], note[2], note[3]};
  });
  const auto needs_others = [](const Window& window) { return window.own_rows < window.total; };
  const auto wants_the_same = [&](const Window& other) { return other.first == own.first && other.rows == own.rows; };
  const bool is_inside = own.first >= 0 && own.first + own.rows <= own.total;
  if (std::ranges::all_of(all, wants_the_same) && is_inside && std::ranges::any_of(all, needs_others)) {
    for (const Field& field : own.row* own.rows > 0 ? fields : fields.first(0)) {
      std::vector<std::int64_t> bounds{0};
      for (const Window& other : all) {
        const std::int64_t end = std::clamp<std::int64_t>(other.own_first + other.own_rows - own.first, 0, own.rows);
        bounds.push_back(std::max(bounds.back(), end * own.row * field.size));
      }
      messages.share(field.to, std::move(bounds));
    }
  } else {
    for (int peer = 0; peer < ranks.count(); ++peer) {
      const Window& other = all[static_cast<std::size_t>(peer)];
      if (peer != ranks.rank() && needs_others(other))
        for_each_piece(own, other,
                       [&](Position from, Position /*to*/, std::int64_t bytes) { messages.send(peer, from, bytes); });
      if (peer != ranks.rank() && needs_others(own))
        for_each_piece(other, own,
                       [&](Position /*from*/, Position to, std::int64_t bytes) { messages.receive(peer, to, bytes); });
    }
  }
  messages.pack();
  if (std::ranges::any_of(notes, [](const Ranks::Note& note) { return note[4] == 0; })) ranks.meet(step);
  messages.deliver();
}

void route(Ranks& ranks, Device& device, Ranks::Step step, std::span<const Field> fields, Address cut_buffer,
           std::int64_t room, Location where) {
  const auto count = static_cast<std::size_t>(ranks.count());
  std::vector<std::int64_t> cuts(count + 1), sent(count + 1);
  device.download(cuts.data(), cut_buffer, 0, std::ssize(cuts) * size_of(Type::i64));
  std::adjacent_difference(cuts.begin(), cuts.end(), sent.begin());
  sent.erase(sent.begin());
  ranks.meet(step);
  const std::vector<std::int64_t> received = ranks.trade(sent);
  if (std::reduce(received.begin(), received.end()) != room) {
    fail(ErrorKind::usage, where,
         "the ranks have computed different sizes for this array. If a scatter decides them, set "
         "Config::deterministic.");
  }

  Messages messages(ranks, device);
  for (const auto& [from, to, size] : fields) {
    std::int64_t filled = 0;
    for (std::size_t q = 0; q < count; filled += received[q++]) {
      const auto peer = static_cast<int>(q);
      const Position source(from, cuts[q] * size), target(to, filled * size);
      if (peer == ranks.rank() && sent[q] > 0) device.copy(target, source, sent[q] * size);
      if (peer != ranks.rank() && sent[q] > 0) messages.send(peer, source, sent[q] * size);
      if (peer != ranks.rank() && received[q] > 0) messages.receive(peer, target, received[q] * size);
    }
  }
  device.synchronize();
  messages.pack();
  ranks.meet(step);
  messages.deliver();
}

}  // namespace

void Executor::Frame::perform(const plan::Exchange& exchange, const plan::Step& step) {
  const bool fetches = exchange.how.kind == ir::Exchange::Kind::fetch;
  const auto extra = [&](std::size_t k) {
    return fetches ? ir::from_word<std::int64_t>(scalars_[exchange.extras[k]]) : 0;
  };
  const Window window{extra(0), extra(1), extra(2), extra(3), extra(4), extra(5), extra(6)};
  read_extents(exchange.shape, space_);

  // A window that starts where its source does can be that very buffer: if it has nothing to gain, or if nothing else
  // will see its halos change.
  const bool starts_alike = fetches && window.first == window.held_first;
  const bool is_complete =
      window.first >= window.own_first && window.first + window.rows <= window.own_first + window.own_rows;
  std::vector<Field> fields;
  for (std::size_t k = 0; k < exchange.from.size(); ++k) {
    const BufferPtr& from = buffers_[exchange.from[k]];
    const std::int64_t size = size_of(exchange.types[k]), bytes = element_count(space_, exchange.source) * size;
    const bool is_spare = from.use_count() == 1 && from->capacity() > 0 && from->bytes() == bytes &&
                          std::ranges::count(step.last_uses, exchange.from[k]) > 0;
    buffers_[exchange.to[k]] =
        starts_alike && (is_complete || is_spare) ? from : runtime_.pool().allocate(bytes, exchange.source);
    fields.push_back({from->address(), buffers_[exchange.to[k]]->address(), size});
  }
  if (runtime_.is_dry_run()) return;

  check_failures();
  std::vector<std::int64_t> details{exchange.source.line, window.row, window.total};
  extend(details, collect(fields, &Field::size));
  const Ranks::Step name = Ranks::step(exchange.how.purpose, details);
  if (fetches) return fetch(*runtime_.ranks(), runtime_.device(), name, fields, window, exchange.how.rule);
  route(*runtime_.ranks(), runtime_.device(), name, fields, buffers_[exchange.extras[0]]->address(),
        element_count(space_, exchange.source), exchange.source);
}

}  // namespace keel::detail::runtime
