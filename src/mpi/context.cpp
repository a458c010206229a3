// Opening a device on each rank.
#include <fmt/format.h>

#include "api/session.hpp"
#include "api/settings.hpp"
#include "keel/mpi.hpp"
#include "mpi/communicator.hpp"
#include "mpi/cores.hpp"
#include "support/threads.hpp"

namespace keel::mpi {
namespace {

using detail::mpi::Communicator;
using detail::runtime::Ranks;

/// The ranks of the `World`. All its contexts share them, so that they meet even if they are in different contexts.
std::weak_ptr<Communicator> world_ranks;

Context context_of(const std::shared_ptr<Communicator>& ranks, const Config& config) {
  const Ranks::Step step = Ranks::step("opening a context");
  ranks->meet(step);
  const detail::mpi::CoreShare place = detail::mpi::share_cores(ranks->handle());
  std::shared_ptr<detail::Session> session;
  ranks->together(step, [&] {
    Config own = detail::completed(config);
    if (own.threads == 0) own.threads = detail::default_threads(place.cores);
    detail::backend::Opened opened = detail::backend::open_device(own, static_cast<std::size_t>(place.rank));
    if (!opened.device)
      throw UsageError("the interpreter cannot be distributed. It can read split arrays from a context of its own.");
    if (opened.info.backend == "cpu" && place.idle_cores > 0 && place.rank == 0) {
      detail::warn_once(
          fmt::format("the ranks are bound so that {} of this machine's cores stay idle. To use them, start "
                      "the ranks with mpirun --bind-to none.",
                      place.idle_cores));
    }
    session = std::make_shared<detail::Session>(own, std::move(opened), ranks);
  });
  return detail::context_of(session);
}

bool start_mpi() {
  int has_started = 0, level = 0;
  MPI_Initialized(&has_started);
  if (has_started == 0)
    detail::mpi::check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level), "starting");
  return has_started == 0;
}

}  // namespace

Context make_context(MPI_Comm communicator, const Config& config) {
  const std::shared_ptr<Communicator> all = world_ranks.lock();
  const bool is_all = all && communicator != MPI_COMM_NULL && all->has_members_of(communicator);
  return context_of(is_all ? all : std::make_shared<Communicator>(communicator), config);
}

World::World(const Config& config) : has_started_mpi_(start_mpi()) {
  try {
    const auto all = std::make_shared<Communicator>(MPI_COMM_WORLD);
    detail::set_default_context(context_of(all, config));
    world_ranks = all;
  } catch (const Error&) {
    if (has_started_mpi_) MPI_Finalize();
    throw;
  }
}

World::~World() {
  try {
    if (const std::shared_ptr<Communicator> all = std::exchange(world_ranks, {}).lock()) all->leave();
  } catch (const Error&) {
    // MPI has ended, so there is nobody to wait for.
  }
  if (has_started_mpi_) MPI_Finalize();
}

int rank(const Context& context) { return detail::mpi::ranks_of(context)->rank(); }
int rank_count(const Context& context) { return detail::mpi::ranks_of(context)->count(); }

}  // namespace keel::mpi
