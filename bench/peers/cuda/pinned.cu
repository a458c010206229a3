// Copies between the device and pinned host memory, which is as fast as the bus goes.
#include "peers/cuda/algorithm.cuh"

namespace keel::bench {
namespace {

void upload(Algorithm& peer, const Job& job) {
  const std::size_t bytes = job.size() * sizeof(float);
  float* host = peer.pinned<float>(job.size());
  check(cudaMemcpy(host, noise_array(peer, 0, count_of(job)), bytes, cudaMemcpyDeviceToHost));
  peer.call = [=, out = peer.result(job.size())] { check(cudaMemcpyAsync(out, host, bytes, cudaMemcpyHostToDevice)); };
}

void download(Algorithm& peer, const Job& job) {
  const std::size_t bytes = job.size() * sizeof(float);
  peer.call = [=, xs = noise_array(peer, 0, count_of(job)), out = peer.add_result(peer.pinned<float>(job.size()))] {
    check(cudaMemcpyAsync(out, xs, bytes, cudaMemcpyDeviceToHost));
  };
}

}  // namespace

std::unique_ptr<Contender> pinned_peer(const Job& job) {
  return start_version({{"upload", upload}, {"download", download}}, job);
}

}  // namespace keel::bench
