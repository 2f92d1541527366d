// Times LEMON's network simplex on the flow problem that SpreadStones solves.
//
//   lemon_flow ROWS COLS SURPLUSES [COSTS]
//
// Each file holds ROWS x COLS little-endian int64 values, row by row. A surplus is the stones less
// the target. A step costs 1, or with COSTS the sum of its two cells, which is twice what
// SpreadStones charges. Prints the least cost and the seconds of the solve alone.

#include <lemon/network_simplex.h>
#include <lemon/static_graph.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <limits>
#include <utility>
#include <vector>

namespace {

using Graph = lemon::StaticDigraph;
using Simplex = lemon::NetworkSimplex<Graph, std::int64_t, int>;

// The fastest settings on DOTmark: the default rule, block search, takes up to three times as long.
constexpr bool kMixArcs = true;
constexpr Simplex::PivotRule kPivotRule = Simplex::CANDIDATE_LIST;

int Fail(const char* message) {
  std::cerr << "lemon_flow: " << message << '\n';
  return EXIT_FAILURE;
}

// An arc each way between neighbours, sorted by source as StaticDigraph needs.
std::vector<std::pair<int, int>> GridArcs(int rows, int cols) {
  std::vector<std::pair<int, int>> arcs;
  for (int cell = 0; cell < rows * cols; ++cell) {
    if (cell >= cols) arcs.emplace_back(cell, cell - cols);
    if (cell % cols > 0) arcs.emplace_back(cell, cell - 1);
    if (cell % cols + 1 < cols) arcs.emplace_back(cell, cell + 1);
    if (cell / cols + 1 < rows) arcs.emplace_back(cell, cell + cols);
  }
  return arcs;
}

// Empty unless the file holds exactly so many values.
std::vector<std::int64_t> ReadGrid(const char* path, int cells) {
  std::vector<std::int64_t> values(cells);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(std::int64_t));
  if (!file || file.peek() != EOF) values.clear();
  return values;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) return Fail("usage: lemon_flow ROWS COLS SURPLUSES [COSTS]");
  const int rows = std::atoi(argv[1]);
  const int cols = std::atoi(argv[2]);
  if (rows < 1 || cols < 1 || rows > std::numeric_limits<int>::max() / 8 / cols) {
    return Fail("ROWS and COLS must be from 1 up, with a product under 2^28");
  }

  std::vector<std::vector<std::int64_t>> grids;
  for (int file = 3; file < argc; ++file) {
    grids.push_back(ReadGrid(argv[file], rows * cols));
    if (grids.back().empty()) return Fail("each file must hold exactly ROWS x COLS int64 values");
  }

  const auto arcs = GridArcs(rows, cols);
  Graph graph;
  graph.build(rows * cols, arcs.begin(), arcs.end());
  Graph::NodeMap<std::int64_t> supplies(graph);
  for (int cell = 0; cell < rows * cols; ++cell) supplies[Graph::node(cell)] = grids[0][cell];
  // By default each arc costs 1 and has no upper bound.
  Simplex simplex(graph, kMixArcs);
  simplex.supplyMap(supplies);
  if (grids.size() > 1) {
    Graph::ArcMap<int> costs(graph);
    for (int arc = 0; arc < graph.arcNum(); ++arc) {
      costs[Graph::arc(arc)] = grids[1][arcs[arc].first] + grids[1][arcs[arc].second];
    }
    simplex.costMap(costs);
  }

  const auto start = std::chrono::steady_clock::now();
  const auto outcome = simplex.run(kPivotRule);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (outcome != Simplex::OPTIMAL) return Fail("the surpluses have no plan");
  std::cout << simplex.totalCost<std::int64_t>() << ' ' << seconds.count() << '\n';
}
