// The ranks of an MPI communicator.
#pragma once

#include <mpi.h>

#include <memory>

#include "keel/context.hpp"
#include "runtime/ranks/ranks.hpp"

namespace keel::detail::mpi {

/// Throws a `DeviceError` that says what Keel was `doing`, unless `status` is a success.
void check(int status, std::string_view doing);

class Communicator final : public runtime::Ranks {
 public:
  /// Works on a copy, so that its messages never meet the caller's.
  explicit Communicator(MPI_Comm original);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() override;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return count_; }
  [[nodiscard]] bool has_members_of(const Ranks& other) const override;
  [[nodiscard]] bool includes(const Ranks& other) const override;
  [[nodiscard]] bool takes_cuda_memory() const override;

  void share(void* data, std::span<const std::int64_t> bounds) override;
  std::vector<std::int64_t> trade(std::span<const std::int64_t> numbers) override;
  void move(std::span<const Message> sends, std::span<const Message> receives) override;

  [[nodiscard]] bool has_members_of(MPI_Comm other) const;

  /// After MPI has ended, a `UsageError`.
  [[nodiscard]] MPI_Comm handle() const;

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0, count_ = 1;
};

/// Those of a context. One that has none is a `UsageError`.
std::shared_ptr<runtime::Ranks> ranks_of(const Context& context);

}  // namespace keel::detail::mpi
