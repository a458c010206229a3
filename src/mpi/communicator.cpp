#include "mpi/communicator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/session.hpp"
#include "mpi/cuda_awareness.hpp"

namespace keel::detail::mpi {
namespace {

/// MPI counts in `int`s.
constexpr std::int64_t longest_message = 1 << 30;

bool is_running() {
  int has_started = 0, has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  return has_started != 0 && has_ended == 0;
}

}  // namespace

void check(int status, std::string_view doing) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw DeviceError(fmt::format("MPI failed while {}: {}", doing, text.data()));
}

Communicator::Communicator(MPI_Comm original) {
  if (!is_running()) throw UsageError("MPI is not running. Make a keel::mpi::World first, or call MPI_Init.");
  if (original == MPI_COMM_NULL) throw UsageError("a context cannot be made of MPI_COMM_NULL");
  check(MPI_Comm_dup(original, &handle_), "copying a communicator");
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &count_);
  agree_on_identity();
}

Communicator::~Communicator() {
  if (is_running()) MPI_Comm_free(&handle_);
}

MPI_Comm Communicator::handle() const {
  if (!is_running()) throw UsageError("MPI has been finalised, so the other ranks cannot be reached");
  return handle_;
}

bool Communicator::has_members_of(const Ranks& other) const {
  return &other == this || has_members_of(dynamic_cast<const Communicator&>(other).handle());
}

bool Communicator::has_members_of(MPI_Comm other) const {
  int likeness = MPI_UNEQUAL;
  check(MPI_Comm_compare(handle(), other, &likeness), "comparing ranks");
  return likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
}

bool Communicator::includes(const Ranks& other) const {
  if (&other == this) return true;
  MPI_Comm others = dynamic_cast<const Communicator&>(other).handle();
  MPI_Group ours = MPI_GROUP_NULL, theirs = MPI_GROUP_NULL, both = MPI_GROUP_NULL;
  MPI_Comm_group(handle(), &ours);
  MPI_Comm_group(others, &theirs);
  MPI_Group_union(ours, theirs, &both);
  int size = 0;
  MPI_Group_size(both, &size);
  for (MPI_Group* const group : {&ours, &theirs, &both}) MPI_Group_free(group);
  return size == count_;
}

bool Communicator::takes_cuda_memory() const {
  static const bool is_aware = is_cuda_aware();
  return is_aware;
}

void Communicator::share(void* data, std::span<const std::int64_t> bounds) {
  for (std::int64_t start = 0; start < bounds.back(); start += longest_message) {
    const std::vector<int> places = collect(bounds, [&](std::int64_t bound) {
      return static_cast<int>(std::clamp<std::int64_t>(bound - start, 0, longest_message));
    });
    std::vector<int> sizes;
    for (std::size_t q = 1; q < places.size(); ++q) sizes.push_back(places[q] - places[q - 1]);
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, static_cast<char*>(data) + start, sizes.data(), places.data(),
                         MPI_BYTE, handle()),
          "gathering");
  }
}

std::vector<std::int64_t> Communicator::trade(std::span<const std::int64_t> numbers) {
  std::vector<std::int64_t> received(numbers.size());
  check(MPI_Alltoall(numbers.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, handle()), "trading counts");
  return received;
}

void Communicator::move(std::span<const Message> sends, std::span<const Message> receives) {
  std::vector<MPI_Request> requests;
  const auto start = [&](std::span<const Message> messages, const auto& call) {
    for (const auto& [peer, data, bytes] : messages) {
      for (std::int64_t done = 0; done < bytes; done += longest_message) {
        const auto size = static_cast<int>(std::min(bytes - done, longest_message));
        check(call(static_cast<char*>(data) + done, size, MPI_BYTE, peer, 0, handle(), &requests.emplace_back()),
              "starting a message");
      }
    }
  };
  start(receives, MPI_Irecv);
  start(sends, MPI_Isend);
  check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE), "moving elements");
}

std::shared_ptr<runtime::Ranks> ranks_of(const Context& context) {
  std::shared_ptr<runtime::Ranks> ranks = session_of(context)->ranks();
  if (!ranks)
    throw UsageError(
        "this context has no ranks. Make a keel::mpi::World first, or pass a context of keel::mpi::make_context.");
  return ranks;
}

}  // namespace keel::detail::mpi
