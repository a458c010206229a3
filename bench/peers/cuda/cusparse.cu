// cuSPARSE's product of a matrix in compressed rows and a vector, by the faster of its two algorithms. Its analysis of
// the matrix is done beforehand, for free.
#include <cusparse.h>

#include "peers/cuda/algorithm.cuh"

namespace keel::bench {
namespace {

void check_sparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

/// What `create(&handle, arguments...)` makes, to be ended by `destroy`.
template <class T, class... Parameters, class Destroy, class... Arguments>
std::shared_ptr<T> owned(cusparseStatus_t (*create)(T**, Parameters...), Destroy destroy, Arguments... arguments) {
  T* handle = nullptr;
  check_sparse(create(&handle, arguments...));
  return {handle, destroy};
}

void sparse_product(Algorithm& peer, const Job& job) {
  const int entries = count_of(job), rows = static_cast<int>(job.offsets.size()) - 1;
  const int columns = static_cast<int>(job.count);
  const int* offsets = peer.upload(job.offsets);
  const int* indices = peer.array<int>(entries, [=] __device__(std::int64_t k) {
    const int row = segment_of(offsets, rows, k);
    return static_cast<int>(sparse_column<std::uint32_t>(k, offsets[row], offsets[row + 1], columns));
  });
  const float* values = noise_array(peer, 0, entries);

  const auto library = owned(cusparseCreate, cusparseDestroy);
  const auto xs =
      owned(cusparseCreateConstDnVec, cusparseDestroyDnVec, columns, noise_array(peer, 3, columns), CUDA_R_32F);
  float* result = peer.result(rows);
  check(cudaMemset(result, 0, rows * sizeof(float)));
  const auto out = owned(cusparseCreateDnVec, cusparseDestroyDnVec, rows, result, CUDA_R_32F);

  std::vector<Algorithm::Call> ways;
  for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    // The analysis stays with the matrix's descriptor, so each algorithm has its own.
    const auto matrix = owned(cusparseCreateConstCsr, cusparseDestroySpMat, rows, columns, entries, offsets, indices,
                              values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    const auto apply = [=](auto step, auto* scratch) {
      static constexpr float one = 1, zero = 0;
      check_sparse(step(library.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), xs.get(), &zero, out.get(),
                        CUDA_R_32F, algorithm, scratch));
    };
    std::size_t bytes = 0;
    apply(cusparseSpMV_bufferSize, &bytes);
    char* scratch = peer.allocate<char>(bytes + 1);  // Never null.
    apply(cusparseSpMV_preprocess, scratch);
    ways.emplace_back([=] { apply(cusparseSpMV, scratch); });
  }
  peer.call_fastest(ways);
}

}  // namespace

std::unique_ptr<Contender> cusparse_peer(const Job& job) {
  return start_version({{"sparse_product", sparse_product}}, job);
}

}  // namespace keel::bench
