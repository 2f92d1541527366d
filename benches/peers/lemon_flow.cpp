// Times LEMON's network simplex on the flow problem that SpreadStones solves.
//
//   lemon_flow RULE ROWS COLS SURPLUSES COSTS STRAIGHT DIAGONAL
//
// Each file holds ROWS x COLS little-endian int64 values, row by row. A surplus is the stones less
// the most that the cell may end with. A step costs its length times the sum of its two cells,
// which is twice what SpreadStones charges, and a negative cost marks an obstacle. The two lengths
// are whole, and a DIAGONAL of 0 means no such steps. Prints the least cost and the seconds of the
// solve alone.

#include <lemon/network_simplex.h>
#include <lemon/static_graph.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace {

using Graph = lemon::StaticDigraph;
using Simplex = lemon::NetworkSimplex<Graph, std::int64_t, int>;
using Cells = std::vector<std::int64_t>;

constexpr bool kMixArcs = true;
const std::map<std::string, Simplex::PivotRule> kPivotRules = {
    {"first-eligible", Simplex::FIRST_ELIGIBLE}, {"best-eligible", Simplex::BEST_ELIGIBLE},
    {"block-search", Simplex::BLOCK_SEARCH},     {"candidate-list", Simplex::CANDIDATE_LIST},
    {"altering-list", Simplex::ALTERING_LIST},
};

int Fail(const char* message) {
  std::cerr << "lemon_flow: " << message << '\n';
  return EXIT_FAILURE;
}

// An arc each way between open neighbours, sorted by source as StaticDigraph needs.
std::vector<std::pair<int, int>> GridArcs(int rows, int cols, const Cells& costs, bool diagonals) {
  std::vector<std::pair<int, int>> arcs;
  const auto join = [&](int from, int to) {
    if (costs[from] >= 0 && costs[to] >= 0) arcs.emplace_back(from, to);
  };
  for (int cell = 0; cell < rows * cols; ++cell) {
    if (cell >= cols) join(cell, cell - cols);
    if (cell % cols > 0) join(cell, cell - 1);
    if (cell % cols + 1 < cols) join(cell, cell + 1);
    if (cell / cols + 1 < rows) join(cell, cell + cols);
    if (!diagonals) continue;
    for (const int row : {cell / cols - 1, cell / cols + 1}) {
      for (const int col : {cell % cols - 1, cell % cols + 1}) {
        if (row < 0 || row >= rows || col < 0 || col >= cols) continue;
        const bool cuts = costs[row * cols + cell % cols] < 0 || costs[cell / cols * cols + col] < 0;
        if (!cuts) join(cell, row * cols + col);
      }
    }
  }
  return arcs;
}

// Empty unless the file holds exactly so many values.
Cells ReadGrid(const char* path, int cells) {
  Cells values(cells);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(std::int64_t));
  if (!file || file.peek() != EOF) values.clear();
  return values;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 8) return Fail("usage: lemon_flow RULE ROWS COLS SURPLUSES COSTS STRAIGHT DIAGONAL");
  const auto rule = kPivotRules.find(argv[1]);
  if (rule == kPivotRules.end()) return Fail("RULE is not one of LEMON's, such as block-search");
  const int rows = std::atoi(argv[2]);
  const int cols = std::atoi(argv[3]);
  if (rows < 1 || cols < 1 || rows > std::numeric_limits<int>::max() / 8 / cols) {
    return Fail("ROWS and COLS must be from 1 up, with a product under 2^28");
  }
  const Cells surpluses = ReadGrid(argv[4], rows * cols);
  const Cells costs = ReadGrid(argv[5], rows * cols);
  if (surpluses.empty() || costs.empty()) {
    return Fail("each file must hold exactly ROWS x COLS int64 values");
  }

  const int straight = std::atoi(argv[6]);
  const int diagonal = std::atoi(argv[7]);
  const auto arcs = GridArcs(rows, cols, costs, diagonal > 0);
  Graph graph;
  graph.build(rows * cols, arcs.begin(), arcs.end());
  Graph::NodeMap<std::int64_t> supplies(graph);
  for (int cell = 0; cell < rows * cols; ++cell) supplies[Graph::node(cell)] = surpluses[cell];
  Graph::ArcMap<int> steps(graph);
  for (int arc = 0; arc < graph.arcNum(); ++arc) {
    const auto [from, to] = arcs[arc];
    const bool is_straight = from / cols == to / cols || from % cols == to % cols;
    steps[Graph::arc(arc)] = (is_straight ? straight : diagonal) * (costs[from] + costs[to]);
  }
  // Under GEQ, a cell sends out at least its surplus. So bounds need no sink for the spare room.
  Simplex simplex(graph, kMixArcs);
  simplex.supplyMap(supplies).supplyType(Simplex::GEQ).costMap(steps);

  const auto start = std::chrono::steady_clock::now();
  const auto outcome = simplex.run(rule->second);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (outcome != Simplex::OPTIMAL) return Fail("the surpluses have no plan");
  std::cout << simplex.totalCost<std::int64_t>() << ' ' << seconds.count() << '\n';
}
