// Split arrays: making them from parts or from a file, and getting those back.
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "api/session.hpp"
#include "io/npy.hpp"
#include "io/signature.hpp"
#include "keel/mpi.hpp"
#include "mpi/communicator.hpp"
#include "runtime/ranks/watchdog.hpp"
#include "support/output.hpp"
#include "trace/term.hpp"

namespace keel::detail::mpi {
namespace {

using runtime::Blocks;
using runtime::Ranks;

/// Rank 0 holds one piece of another rank's rows at a time.
constexpr std::size_t piece_bytes = 4 << 20;

runtime::Result result_of(const Value& field) {
  return {trace::type_of(field), stored_shape(field), field.term()->as<trace::Stored>()->storage};
}

Values joined_as(Fields part, const std::shared_ptr<const Blocks>& blocks) {
  return hold(collect(part, [&](const Value& field) { return split_array(result_of(field), blocks); }));
}

/// Refuses an array that may differ among `ranks`, or among any ranks if that is null. It cannot compare theirs: one
/// rank may call `part` alone, and `whole` has no context that would say which ranks to wait for.
void check_common(std::string_view call, const Ranks* ranks, Fields array, Location source) {
  for (const Value& field : array) {
    refuse_part(storage_of(field));
    const Ranks* const holders = storage_of(field).common_to();
    if (holders != nullptr && (ranks == nullptr || holders->includes(*ranks))) continue;
    fail(ErrorKind::usage, source,
         fmt::format("keel::mpi::{} was given an Array that the ranks have not made together, so it may differ among "
                     "them. To make one array of a different Array on each rank, call keel::mpi::from_parts. If it is "
                     "the same on all, have all pass it to `run`, which checks that, and use the result.",
                     call));
  }
}

/// Those of the first field that is split among these ranks, and else even ones.
std::vector<std::int64_t> starts_for(const std::shared_ptr<Ranks>& ranks, Fields array) {
  const auto split =
      std::ranges::find_if(array, [&](const Value& field) { return storage_of(field).is_split_among(*ranks); });
  return (split != array.end() ? storage_of(*split).blocks() : even_blocks(ranks, stored_extent(array[0], 0)))->starts;
}

runtime::StoragePtr own_rows(const Ranks& ranks, const Value& field, const std::vector<std::int64_t>& starts) {
  runtime::Storage& storage = storage_of(field);
  if (storage.is_split_among(ranks) && storage.blocks()->starts == starts) return storage.part();
  const auto own = static_cast<std::size_t>(ranks.rank());
  const std::int64_t row_bytes = storage.bytes() / std::max<std::int64_t>(starts.back(), 1);
  const std::shared_ptr<const void> all = storage.unchanging_on_host();
  const std::shared_ptr<const void> rows(all, static_cast<const char*>(all.get()) + starts[own] * row_bytes);
  return std::make_shared<runtime::Storage>(rows, (starts[own + 1] - starts[own]) * row_bytes);
}

/// Of an array that is known to be the same on all ranks.
Values own_rows(const std::shared_ptr<Ranks>& ranks, Fields array) {
  const std::vector<std::int64_t> starts = starts_for(ranks, array);
  const auto own = static_cast<std::size_t>(ranks->rank());
  return hold(collect(array, [&](const Value& field) {
    runtime::Result part{trace::type_of(field), stored_shape(field), own_rows(*ranks, field, starts)};
    part.shape[0] = starts[own + 1] - starts[own];
    part.storage->mark_as_differing();
    return part;
  }));
}

/// All ranks call it, and all throw if any two differ.
void check_same_extent(Ranks& ranks, std::string_view subject, std::size_t axis, std::int64_t extent, Location source) {
  const std::vector<Ranks::Note> extents = ranks.meet(Ranks::step("comparing extents"), {extent});
  const auto other = std::ranges::find_if(extents, [&](const Ranks::Note& note) { return note != extents[0]; });
  if (other == extents.end()) return;
  fail(ErrorKind::shape, source,
       fmt::format("{}: axis {} has the extent {} on rank 0, and {} on rank {}", subject, axis, extents[0][0],
                   (*other)[0], other - extents.begin()));
}

/// All ranks call it, and all throw if their files differ. Only files that may not be the very same one are read in
/// full.
void check_same_file(Ranks& ranks, const std::filesystem::path& path) {
  const auto first_other = [&](const Ranks::Note& own) {
    const std::vector<Ranks::Note> notes = ranks.meet(Ranks::step("comparing files"), own);
    return std::ranges::find_if(notes, [&](const Ranks::Note& note) { return note != notes[0]; }) - notes.begin();
  };
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) fail_in(path.string(), "ranks load only regular files");
  if (first_other({static_cast<std::int64_t>(file.st_ino), file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec}) ==
      ranks.count())
    return;
  const std::unique_ptr<Input> input = open_file(path);
  const Digest content =
      digest_pieces(Input::unbounded, [&](char* to, std::int64_t room) { return input->read(to, room); });
  if (const auto other = first_other({static_cast<std::int64_t>(content.low)}); other < ranks.count()) {
    throw UsageError(
        fmt::format("{}: the files of ranks 0 and {} differ. To make one array of a file for each rank, call "
                    "keel::load_npy and then keel::mpi::from_parts.",
                    path.string(), other));
  }
}

/// Each rank in turn offers pieces, which rank 0 passes on.
void funnel(Ranks& ranks, npy::Encoder& encoder, const Sink& write) {
  std::string received;
  for (int sender = 0; sender < ranks.count();) {
    std::string_view piece = ranks.rank() == sender ? encoder.next(piece_bytes) : "";
    received.resize(ranks.rank() == 0 ? piece_bytes : 0);
    const std::int64_t bytes =
        ranks.meet(Ranks::step("passing on a piece"), {std::ssize(piece)})[static_cast<std::size_t>(sender)][0];
    if (sender != 0 && ranks.rank() == sender)
      ranks.move(std::array{Ranks::Message{0, const_cast<char*>(piece.data()), bytes}}, {});
    if (sender != 0 && ranks.rank() == 0) {
      ranks.move({}, std::array{Ranks::Message{sender, received.data(), bytes}});
      piece = std::string_view(received).substr(0, static_cast<std::size_t>(bytes));
    }
    if (ranks.rank() == 0) write(piece);
    if (bytes == 0) ++sender;
  }
}

}  // namespace

Values join_parts(const Context& context, Fields part, Location source) {
  const runtime::Reading reading(source);
  const std::shared_ptr<Ranks> ranks = ranks_of(context);
  const std::vector<std::int64_t> shape = stored_shape(part[0]);
  ranks->together(Ranks::step("joining parts", std::array{std::ssize(part), std::ssize(shape)}), [&] {
    for (const Value& field : part) {
      storage_of(field).check();
      if (storage_of(field).blocks())
        fail(ErrorKind::usage, source, "from_parts was given an array that is split already");
    }
  });
  for (std::size_t axis = 1; axis < shape.size(); ++axis)
    check_same_extent(*ranks, "from_parts", axis, shape[axis], source);
  return joined_as(part, blocks_of(ranks, shape[0]));
}

std::int64_t first_own_row(const Context& context, Fields array, Location source) {
  const std::shared_ptr<Ranks> ranks = ranks_of(context);
  check_common("first_row", ranks.get(), array, source);
  return starts_for(ranks, array)[static_cast<std::size_t>(ranks->rank())];
}

Values own_part(const Context& context, Fields array, Location source) {
  const runtime::Reading reading(source);
  const std::shared_ptr<Ranks> ranks = ranks_of(context);
  check_common("part", ranks.get(), array, source);
  return own_rows(ranks, array);
}

Values gather(Fields array, Location source) {
  const runtime::Reading reading(source);
  check_common("whole", nullptr, array, source);
  return hold(collect(array, [](const Value& field) {
    runtime::Result result = result_of(field);
    if (!result.storage->blocks()) return result;
    result.storage = std::make_shared<runtime::Storage>(result.storage->copy_to_host(), result.storage->bytes());
    result.storage->mark_as_copy_of(storage_of(field));
    return result;
  }));
}

Values read_npy(const Context& context, const std::filesystem::path& path, const ElementType& element, std::size_t rank,
                Location source) {
  const runtime::Reading reading(source);
  const std::shared_ptr<Ranks> ranks = ranks_of(context);
  const auto own = static_cast<std::size_t>(ranks->rank());
  std::shared_ptr<const Blocks> blocks;
  const auto even_share = [&](std::int64_t rows) {
    blocks = even_blocks(ranks, rows);
    return std::pair{blocks->starts[own], blocks->starts[own + 1] - blocks->starts[own]};
  };
  Values part;
  const std::array type{std::ssize(fields_of_element(element)), static_cast<std::int64_t>(rank)};
  ranks->together(Ranks::step("loading", type), [&] {
    part = npy::read_array(*open_file(path), element, rank, rank > 0 ? even_share : npy::RowChoice{});
  });
  std::vector<std::int64_t> shape = stored_shape(part[0]);
  if (rank > 0) shape[0] = blocks->starts.back();
  for (std::size_t axis = 0; axis < rank; ++axis) check_same_extent(*ranks, path.string(), axis, shape[axis], {});
  ranks->together(Ranks::step("checking a file"), [&] { check_same_file(*ranks, path); });
  if (rank > 0) return joined_as(part, blocks);
  for (const Value& field : part) storage_of(field).mark_as_common(ranks);
  return part;
}

void write_npy(const Context& context, const std::filesystem::path& path, const DescribedArray& array,
               Location source) {
  const std::shared_ptr<Ranks> ranks = ranks_of(context);
  auto arguments = collect(array.shape, [](std::int64_t extent) { return runtime::Argument(ir::to_word(extent)); });
  for (const Value& field : array.fields) arguments.emplace_back(result_of(field).storage);
  const runtime::Reading reading(source);
  together_on(*ranks, "saving an array", arguments, [&] {
    if (array.shape.empty()) return ranks->rank() == 0 ? detail::write_npy(path, array) : void();
    npy::Encoder encoder({array.element, array.shape, own_rows(ranks, array.fields)});
    if (ranks->rank() == 0) return write_file(path, [&](const Sink& write) { funnel(*ranks, encoder, write); });
    encoder.next();  // The header.
    funnel(*ranks, encoder, {});
  });
}

}  // namespace keel::detail::mpi
