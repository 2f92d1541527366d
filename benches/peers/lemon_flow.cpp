// Times LEMON's network simplex on the flow problem that SpreadStones solves.
//
//   lemon_flow ROWS COLS FILE
//
// FILE holds ROWS x COLS little-endian int64 surpluses (stones less target), row by row. Prints
// the fewest moves and the seconds of the solve alone.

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

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return Fail("usage: lemon_flow ROWS COLS FILE");
  const int rows = std::atoi(argv[1]);
  const int cols = std::atoi(argv[2]);
  if (rows < 1 || cols < 1 || rows > std::numeric_limits<int>::max() / 8 / cols) {
    return Fail("ROWS and COLS must be from 1 up, with a product under 2^28");
  }

  std::vector<std::int64_t> surpluses(rows * cols);
  std::ifstream file(argv[3], std::ios::binary);
  file.read(reinterpret_cast<char*>(surpluses.data()), surpluses.size() * sizeof(std::int64_t));
  if (!file || file.peek() != EOF) return Fail("FILE must hold exactly ROWS x COLS int64 values");

  const auto arcs = GridArcs(rows, cols);
  Graph graph;
  graph.build(rows * cols, arcs.begin(), arcs.end());
  Graph::NodeMap<std::int64_t> supplies(graph);
  for (int cell = 0; cell < rows * cols; ++cell) supplies[Graph::node(cell)] = surpluses[cell];
  // By default each arc costs 1 and has no upper bound.
  Simplex simplex(graph, kMixArcs);
  simplex.supplyMap(supplies);

  const auto start = std::chrono::steady_clock::now();
  const auto outcome = simplex.run(kPivotRule);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (outcome != Simplex::OPTIMAL) return Fail("the surpluses have no plan");
  std::cout << simplex.totalCost<std::int64_t>() << ' ' << seconds.count() << '\n';
}
