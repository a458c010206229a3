// Launching matrix products.
#include <fmt/format.h>

#include <algorithm>

#include "backend/cpu/launchers.hpp"
#include "backend/product.hpp"
#include "codegen/embedded.hpp"

namespace keel::detail::cpu {
namespace {

/// The packed block of the right operand stays in the second-level cache.
constexpr std::int64_t max_block_depth = 384, block_row_bytes = 768;

/// The left operand is packed this many rows at a time, if it must be. Every shape of register tile divides it.
constexpr std::int64_t packed_rows = 48;

/// Each item of work packs its own block of the right operand, which this many rows repay.
constexpr std::int64_t min_block_rows = 2 * packed_rows;

constexpr std::int64_t tallest_tile = 12, widest_panel_bytes = 256, cache_line = 64;
constexpr std::int64_t items_per_thread = 4, min_item_work = 1 << 17;

/// The length of the fewest equal parts of `size` that are at most `limit` long, as a multiple of `unit`.
std::int64_t even_part(std::int64_t size, std::int64_t limit, std::int64_t unit = 1) {
  return round_up(ceil_div(size, ceil_div(size, limit)), unit);
}

class ProductLauncher final : public runtime::Launcher {
 public:
  ProductLauncher(const Job& job, const plan::LibraryCall& call)
      : job_(job), call_(call), product_(std::get<ir::Product>(call.routine)) {}

  void run(const runtime::Invocation& invocation) override {
    const backend::ProductSizes sizes = backend::product_sizes(call_, invocation);
    const std::int64_t bytes = size_of(product_.sum), pieces = backend::piece_count(sizes),
                       matrices = sizes.batches * pieces;
    if (sizes.depth == 0)
      return job_.runtime.clear(invocation.arguments[call_.to[0]].word, matrices * sizes.rows * sizes.columns * bytes);
    if (!entry_) {
      module_ = job_.runtime.module("multiply", source());
      entry_ = module_->entry("multiply");
    }

    // Only the depth of a block decides how sums are rounded, so all else may go by the number of threads.
    const std::int64_t length = std::min(sizes.piece, sizes.depth), block_depth = even_part(length, max_block_depth);
    const std::int64_t block_columns = even_part(sizes.columns, block_row_bytes / bytes, widest_panel_bytes / bytes);
    const std::int64_t strips = matrices * ceil_div(sizes.columns, block_columns);
    const std::int64_t cuts = job_.threads == 1 || strips >= items_per_thread * job_.threads
                                  ? 1
                                  : std::min(round_up(ceil_div(items_per_thread * job_.threads, strips), job_.threads),
                                             ceil_div(sizes.rows, min_block_rows));
    const std::int64_t block_rows = round_up(ceil_div(sizes.rows, cuts), tallest_tile);
    const std::int64_t items = strips * ceil_div(sizes.rows, block_rows);
    const std::int64_t item_work = std::min(block_rows, sizes.rows) * std::min(block_columns, sizes.columns) * length;
    const std::int64_t per_turn = ceil_div(min_item_work, item_work),
                       workers = std::min(job_.threads, ceil_div(items, per_turn));

    const std::int64_t own_bytes =
        (block_depth * block_columns + round_up(block_depth, cache_line) * packed_rows) * bytes;
    const runtime::BufferPtr scratch = job_.allocate(cache_line + workers * own_bytes);
    job_.runtime.clear(scratch->address(), cache_line);
    parameters_.clear();
    for (const ir::Id argument : joined(call_.from, call_.to, call_.sizes))
      parameters_.push_back(invocation.arguments[argument]);
    for (const Own& own : std::initializer_list<Own>{pieces, block_rows, block_columns, block_depth, items, per_turn,
                                                     scratch, own_bytes})
      parameters_.push_back(own.parameter);
    job_.runtime.launch(*entry_, {.groups = workers, .one_by_one = true}, parameters_);
  }

  [[nodiscard]] std::string describe() const override { return "packed blocks, tiled in registers"; }

 private:
  [[nodiscard]] std::string source() const {
    const auto define = [&](std::string_view name, Type type) {
      const std::string conversion = is_narrow_float(type) ? fmt::format("from_{}", ir::name_of(type)) : "";
      return fmt::format("#define {0} {1}\n#define READ_{0}(x) {2}(x)\n", name,
                         type == Type::boolean ? "bool" : ir::name_of(type), conversion);
    };
    // Sums of integers wrap, as only unsigned ones do in C++.
    const Type sum = is_floating(product_.sum) ? product_.sum : size_of(product_.sum) == 8 ? Type::u64 : Type::u32;
    std::string text = fmt::format("#define SUM {}\n#define PACKED_ROWS {}\n", ir::name_of(sum), packed_rows) +
                       define("LEFT", product_.left) + define("RIGHT", product_.right);
    for (const char* file : {"prelude/cpu.h", "prelude/common.h", "cpu/vectors.h", "cpu/product.h"})
      text += codegen::kernel_file(file);
    return text;
  }

  Job job_;
  const plan::LibraryCall& call_;
  ir::Product product_;
  std::shared_ptr<runtime::Module> module_;
  std::unique_ptr<runtime::Entry> entry_;
  std::vector<runtime::Parameter> parameters_;
};

}  // namespace

LauncherPtr make_product_launcher(const Job& job, const plan::LibraryCall& call) {
  return std::make_unique<ProductLauncher>(job, call);
}

}  // namespace keel::detail::cpu
