// pagerank MATRIX.mtx. Ranks the vertices of the graph in which each stored entry (i, j) is a link from i to j.
#include "harness.hpp"

namespace {

using namespace keel;

constexpr double damping = 0.85;

/// A surfer follows a random link, or else jumps anywhere. The rank of a page is the share of time spent there.
ArrayExpr<double> pagerank(const ArrayExpr<std::int64_t>& offsets, const ArrayExpr<int>& targets,
                           const Expr<std::int64_t>& pages) {
  const auto links = [&](auto page) { return offsets(page + 1) - offsets(page); };
  const auto sources = expand(iota(offsets.size() - 1), links, [](auto page, auto) { return page; });
  const auto surf = [&](const auto& state) {
    const auto& ranks = get<0>(state);
    const auto shares = map(sources, [&](auto page) { return damping * ranks(page) / cast<double>(links(page)); });
    const auto followed = scatter(fill(pages, 0.0), targets, shares, std::plus<>{});
    const auto next = followed + (1 - sum(followed)) / cast<double>(pages);
    return std::tuple{next, sum(abs(next - ranks))};
  };
  const auto still_changes = [](const auto& state) { return get<1>(state) > 1e-10; };
  return get<0>(while_loop(std::tuple{fill(pages, 1 / cast<double>(pages)), 1.0}, still_changes, surf));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') return examples::usage(argv[0], "MATRIX.mtx");
  return examples::on_device([&] {
    const auto graph = load_matrix_market<std::complex<double>>(argv[1]);
    const auto rank = compile(pagerank);
    const auto ranks =
        examples::report_time([&] { return rank(graph.offsets, graph.indices, std::max(graph.rows, graph.columns)); });
    const auto best = run(argsort(-ranks));
    for (std::int64_t k = 0; k < std::min<std::int64_t>(best.size(), 5); ++k) {
      std::printf("vertex  %ld has rank %.6f\n", best.at(k) + 1, ranks.at(best.at(k)));
    }
    return examples::success;
  });
}
