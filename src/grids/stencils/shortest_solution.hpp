// Solves the small systems of equations that define the weights of stencils.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

namespace weft::grids {

using Precise = long double;

struct Equation {
  std::vector<Precise> factors;
  Precise result = 0;
};

// The equations must agree, but may be too few or repeat each other. Their factors are of about 1.
inline std::vector<Precise> shortest_solution(std::vector<Equation> equations) {
  const auto dot = [](const Equation& a, const Equation& b) {
    return std::inner_product(a.factors.begin(), a.factors.end(), b.factors.begin(), Precise{0});
  };
  std::vector<Precise> solution(equations.front().factors.size());
  for (auto first = equations.begin(); first != equations.end(); ++first) {
    const Precise square = dot(*first, *first);
    if (square < 1e-20) continue;
    for (std::size_t i = 0; i < solution.size(); ++i)
      solution[i] += first->result / square * first->factors[i];
    for (auto later = first + 1; later != equations.end(); ++later) {
      const Precise share = dot(*first, *later) / square;
      for (std::size_t i = 0; i < solution.size(); ++i)
        later->factors[i] -= share * first->factors[i];
      later->result -= share * first->result;
    }
  }
  return solution;
}

}  // namespace weft::grids
