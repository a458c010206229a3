// cuBLASLt takes matrices column by column, so it is asked for the transposed result: right^T times left^T.
#include "backend/cuda/cublas.hpp"

#ifdef KEEL_HAS_CUBLAS
#include <cublasLt.h>
#endif
#include <fmt/format.h>

#include <bit>
#include <map>
#include <optional>
#include <utility>

#include "backend/product.hpp"

namespace keel::detail::cuda {

#ifdef KEEL_HAS_CUBLAS
namespace {

// clang-format off
#define KEEL_CUBLAS_FUNCTIONS(X)                                                                                   \
  X(cublasLtCreate) X(cublasLtDestroy) X(cublasLtGetStatusString) X(cublasLtMatmul) X(cublasLtMatmulAlgoGetHeuristic) \
  X(cublasLtMatmulDescInit_internal) X(cublasLtMatmulDescSetAttribute) X(cublasLtMatrixLayoutInit_internal)       \
  X(cublasLtMatrixLayoutSetAttribute) X(cublasLtMatmulPreferenceInit_internal) X(cublasLtMatmulPreferenceSetAttribute)
// clang-format on

struct Api {
  KEEL_CUBLAS_FUNCTIONS(KEEL_LIBRARY_MEMBER)
};

Api open_api() {
  const SharedLibrary& library = open_toolkit_library(fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR));
  Api api;
  KEEL_CUBLAS_FUNCTIONS(KEEL_LIBRARY_BIND)
  return api;
}

/// Null if the library is absent.
const Api* api() {
  static const Api* const opened = open_or_warn(open_api, "large matrix products");
  return opened;
}

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory("cuBLASLt found no room on the GPU for its own state");
  if (status != CUBLAS_STATUS_SUCCESS)
    throw DeviceError(fmt::format("cuBLASLt failed: {}", api()->cublasLtGetStatusString(status)));
}

cudaDataType_t data_type(Type type) {
  return type == Type::f16    ? CUDA_R_16F
         : type == Type::bf16 ? CUDA_R_16BF
         : type == Type::f32  ? CUDA_R_32F
                              : CUDA_R_64F;
}

/// An operand or a result, as the library sees it.
struct Matrix {
  Type type = Type::f32;
  bool is_transposed = false;
  std::int64_t rows = 0, columns = 0;  // As it is stored.
  std::int64_t stride = 0, batch_stride = 0;
  std::uint32_t alignment = 0;  // In bytes, of all of the batch.

  friend auto operator<=>(const Matrix&, const Matrix&) = default;
};

/// All that the choice of an algorithm depends on.
struct Problem {
  std::array<Matrix, 3> matrices;  // The first factor, the second, and the result.
  std::int32_t batches = 1;

  friend auto operator<=>(const Problem&, const Problem&) = default;
};

struct Prepared {
  cublasLtMatmulDescOpaque_t operation{};
  std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts{};
  cublasLtMatmulHeuristicResult_t choice{};
};

}  // namespace

struct Cublas::State {
  /// Made at the first product, which is before any loop with one is recorded.
  cublasLtHandle_t handle() {
    if (made == nullptr) check(api()->cublasLtCreate(&made));
    return made;
  }

  std::shared_ptr<const Stream> stream;
  bool fast_math = false;
  std::uint64_t max_workspace = 0;
  cublasLtHandle_t made = nullptr;
};

namespace {

class ProductLauncher final : public LibraryLauncher {
 public:
  ProductLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, Cublas::State& state)
      : LibraryLauncher("cuBLASLt", kernel, runtime, *state.stream),
        state_(state),
        product_(std::get<ir::Product>(call().routine)) {}

  void run(const runtime::Invocation& invocation) override {
    if (runtime().is_dry_run()) return;
    const backend::ProductSizes sizes = backend::product_sizes(call(), invocation);
    const std::int64_t area = sizes.rows * sizes.columns, pieces = backend::piece_count(sizes);
    if (!std::in_range<std::int32_t>(std::max({sizes.batches, sizes.rows, sizes.columns}))) refuse(sizes);
    if (sizes.depth == 0)
      return runtime().clear(invocation.arguments[call().to[0]].word, sizes.batches * area * size_of(product_.result));
    const Stream::Current current(stream());
    const auto from = [&](std::int64_t batch, std::int64_t piece) {
      backend::ProductSizes part = sizes;
      for (auto* layout : {&part.left, &part.right})
        layout->first += batch * layout->batch + piece * sizes.piece * layout->depth;
      part.depth = std::min(sizes.piece, sizes.depth - piece * sizes.piece);
      return part;
    };

    // The library has one level of batches. So each batch takes a call for all its pieces or, if that needs more calls,
    // each piece takes one for all batches.
    const std::int64_t whole = sizes.depth / sizes.piece;
    const bool batches_pieces = whole > sizes.batches;
    for (std::int64_t batch = 0; batches_pieces && batch < sizes.batches; ++batch) {
      backend::ProductSizes part = from(batch, 0);
      part.batches = whole;
      for (auto* layout : {&part.left, &part.right}) layout->batch = sizes.piece * layout->depth;
      multiply(invocation, part, batch * pieces * area, area);
    }
    for (std::int64_t piece = batches_pieces ? whole : 0; piece < pieces; ++piece)
      multiply(invocation, from(0, piece), piece * area, pieces * area);
  }

 private:
  static constexpr std::size_t max_prepared = 256;

  [[noreturn]] static void refuse(const backend::ProductSizes& sizes) {
    throw DeviceError(fmt::format(
        "cuBLASLt cannot multiply {} matrices of {} by {} with as many of {} by {}; set the strategy libraries=off",
        sizes.batches, sizes.rows, sizes.depth, sizes.depth, sizes.columns));
  }

  /// A batch of whole products, whose results start at element `first` and lie `apart`.
  void multiply(const runtime::Invocation& invocation, const backend::ProductSizes& sizes, std::int64_t first,
                std::int64_t apart) {
    const auto start = [&](ir::Id argument, Type type, std::int64_t element) {
      return static_cast<char*>(pointer(invocation, argument)) + element * size_of(type);
    };
    const std::array starts{start(call().from[1], product_.right, sizes.right.first),
                            start(call().from[0], product_.left, sizes.left.first),
                            start(call().to[0], product_.result, first)};
    const auto operand = [&](Type type, const ir::Product::Layout<std::int64_t>& layout, std::int64_t side,
                             bool is_first) {
      const bool is_along_depth = layout.depth == 1 && (layout.side != 1 || sizes.depth == 1);
      const auto [rows, columns] = is_along_depth ? std::pair{sizes.depth, side} : std::pair{side, sizes.depth};
      return Matrix{type,
                    is_along_depth == is_first,
                    rows,
                    columns,
                    std::max(is_along_depth ? layout.side : layout.depth, rows),
                    layout.batch};
    };
    Problem problem{{operand(product_.right, sizes.right, sizes.columns, true),
                     operand(product_.left, sizes.left, sizes.rows, false),
                     Matrix{product_.result, false, sizes.columns, sizes.rows, sizes.columns, apart}},
                    static_cast<std::int32_t>(sizes.batches)};
    for (std::size_t k = 0; k < starts.size(); ++k) {
      Matrix& matrix = problem.matrices[k];
      const std::int64_t steps =
          (matrix.stride | (problem.batches > 1 ? matrix.batch_stride : 0)) * size_of(matrix.type);
      matrix.alignment =
          1U << std::countr_zero(std::bit_cast<std::uint64_t>(starts[k]) | static_cast<std::uint64_t>(steps) | 256);
    }

    if (prepared_.size() >= max_prepared) prepared_.clear();
    if (!prepared_.contains(problem)) {
      const std::optional<Prepared> made = prepare(problem);
      if (!made) refuse(sizes);
      prepared_.emplace(problem, *made);
    }
    Prepared& ready = prepared_.at(problem);
    const double wide_one = 1, zero = 0;  // The bytes of this zero are a `float`'s too.
    const float one = 1;
    launch(ready.choice.workspaceSize, 1, [&](void* workspace) {
      check(api()->cublasLtMatmul(
          state_.handle(), &ready.operation, product_.sum == Type::f64 ? static_cast<const void*>(&wide_one) : &one,
          starts[0], ready.layouts.data(), starts[1], &ready.layouts[1], &zero, starts[2], &ready.layouts[2], starts[2],
          &ready.layouts[2], &ready.choice.algo, workspace, ready.choice.workspaceSize, stream().handle()));
    });
  }

  [[nodiscard]] std::optional<Prepared> prepare(const Problem& problem) const {
    Prepared made;
    const bool takes_tf32 = state_.fast_math && product_.left == Type::f32;
    const cublasComputeType_t arithmetic = product_.sum == Type::f64 ? CUBLAS_COMPUTE_64F
                                           : takes_tf32              ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                     : CUBLAS_COMPUTE_32F;
    check(api()->cublasLtMatmulDescInit_internal(&made.operation, sizeof made.operation, arithmetic,
                                                 data_type(product_.sum)));
    cublasLtMatmulPreferenceOpaque_t preference{};
    check(api()->cublasLtMatmulPreferenceInit_internal(&preference, sizeof preference));
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t what, auto value) {
      check(api()->cublasLtMatmulPreferenceSetAttribute(&preference, what, &value, sizeof value));
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, state_.max_workspace);
    // The other ways to add up partial sums round them to the result's type.
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.matrices[2].alignment);

    constexpr std::array alignments{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                                    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                                    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES};
    for (std::size_t k = 0; k < made.layouts.size(); ++k) {
      const Matrix& matrix = problem.matrices[k];
      cublasLtMatrixLayoutOpaque_t& layout = made.layouts[k];
      check(api()->cublasLtMatrixLayoutInit_internal(&layout, sizeof layout, data_type(matrix.type),
                                                     static_cast<std::uint64_t>(matrix.rows),
                                                     static_cast<std::uint64_t>(matrix.columns), matrix.stride));
      const auto set = [&](cublasLtMatrixLayoutAttribute_t what, auto value) {
        check(api()->cublasLtMatrixLayoutSetAttribute(&layout, what, &value, sizeof value));
      };
      set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, problem.batches);
      if (problem.batches > 1) set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
      prefer(alignments[k], matrix.alignment);
      const cublasOperation_t transposed = CUBLAS_OP_T;
      if (matrix.is_transposed)
        check(api()->cublasLtMatmulDescSetAttribute(&made.operation,
                                                    k == 0 ? CUBLASLT_MATMUL_DESC_TRANSA : CUBLASLT_MATMUL_DESC_TRANSB,
                                                    &transposed, sizeof transposed));
    }
    int found = 0;
    check(api()->cublasLtMatmulAlgoGetHeuristic(state_.handle(), &made.operation, made.layouts.data(), &made.layouts[1],
                                                &made.layouts[2], &made.layouts[2], &preference, 1, &made.choice,
                                                &found));
    return found > 0 ? std::optional(made) : std::nullopt;
  }

  Cublas::State& state_;
  ir::Product product_;
  std::map<Problem, Prepared> prepared_;
};

}  // namespace

// NVIDIA advises 32 MiB of workspace for its recent GPUs. A memory limit leaves it a small part.
Cublas::Cublas(std::shared_ptr<const Stream> stream, const Config& config) {
  constexpr std::int64_t advised = 32 << 20, share = 64;
  const std::int64_t workspace = config.memory_limit > 0 ? std::min(advised, config.memory_limit / share) : advised;
  state_ = std::make_unique<State>(State{std::move(stream), config.fast_math, static_cast<std::uint64_t>(workspace)});
}

Cublas::~Cublas() {
  if (state_->made == nullptr) return;
  const Stream::Current current(*state_->stream);
  api()->cublasLtDestroy(state_->made);
}

bool Cublas::offers(const ir::Product& product) const {
  constexpr int first_with_bfloat16 = 80;
  const bool has_type = product.left != Type::bf16 || capability_of(state_->stream->device()) >= first_with_bfloat16;
  return is_floating(product.sum) && product.left == product.right && has_type &&
         (product.left == product.sum || (is_narrow_float(product.left) && product.sum == Type::f32)) &&
         (product.result == product.sum || product.result == product.left) && api() != nullptr;
}

runtime::LauncherPtr Cublas::make_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime) {
  return std::make_unique<ProductLauncher>(kernel, runtime, *state_);
}
#else
struct Cublas::State {};

Cublas::Cublas(std::shared_ptr<const Stream> /*stream*/, const Config& /*config*/) {}
Cublas::~Cublas() = default;

bool Cublas::offers(const ir::Product& /*product*/) const {
  warn_of_absence(DeviceError("Keel was built with a toolkit that lacks cublasLt.h"), "large matrix products");
  return false;
}

runtime::LauncherPtr Cublas::make_launcher(const plan::Kernel& /*kernel*/, runtime::Runtime& /*runtime*/) {
  fail_internally("a product without cuBLASLt");
}
#endif

}  // namespace keel::detail::cuda
