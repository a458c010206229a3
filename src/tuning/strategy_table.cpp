#include "tuning/strategy_table.hpp"

namespace keel::detail::tuning {

std::vector<Strategy> strategy_table() {
  return {
      {"fold", {"auto", "cub", "skeleton"}},
      {"fold_finish", {"auto", "separate"}},
      {"segments", {"auto", "warps", "merge_path"}},
      {"scan", {"auto", "single_pass", "multi_pass"}},
      {"permute", {"auto", "private", "atomic", "sorted"}},
      {"filter", {"auto", "single_pass", "multi_pass"}},
      {"sort", {"auto", "cub", "skeleton"}},
      {"libraries", {"auto", "on", "off"}},
      {"nested", {"auto", "thread", "group"}},
      {"tiles", {"auto", "on", "off"}},
      {"time_tiles", {"auto", "on", "off"}},
      {"stencil_chains", {"auto", "on", "off"}},
      {"sweep", {"auto", "tiles", "streams"}},
      {"sibling_fusion", {"auto", "off"}},
      {"register_tiles", {"auto", "on", "off"}},
      {"graphs", {"auto", "on", "off"}},
      {"compile", {"auto", "serial"}},
      {"copies", {"auto", "direct"}},
      {"transpose", {"auto", "direct"}},
      {"index", {"auto", "wide"}},
  };
}

}  // namespace keel::detail::tuning
