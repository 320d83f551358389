#include "expression/stiffness.hpp"

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"

namespace weft::expression {
namespace {

// An implicit term steadies explicit ones of up to this share of it, even at third order.
constexpr double steadied_share = 1.0 / 8;

Scalar self_damping(const Scalar& rate, const Scalar& unknown) {
  return max(if_finite(-sensitivity(rate, unknown), 0), 0.0);
}

}  // namespace

Scalar damping(std::span<const Scalar> rates, std::span<const Scalar> unknowns) {
  Scalar fastest;
  for (std::size_t i = 0; i < rates.size(); ++i)
    fastest = larger(fastest, self_damping(rates[i], unknowns[i]));
  return fastest;
}

// Gershgorin's bound, after a scaling that makes each pair of unknowns act equally on each other.
Scalar stiffness(std::span<const Scalar> rates, std::span<const Scalar> unknowns,
                 std::span<const Scalar> implicit) {
  Scalar fastest;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const Scalar own = self_damping(rates[i], unknowns[i]);
    Scalar sum = own == implicit[i] ? 0 : abs(own - implicit[i]);
    for (std::size_t j = 0; j < rates.size(); ++j) {
      const Scalar there = sensitivity(rates[j], unknowns[i]);
      const Scalar back = sensitivity(rates[i], unknowns[j]);
      if (j == i || there.constant() == 0.0 || back.constant() == 0.0) continue;
      sum = sum + if_finite(sqrt(abs(there * back)), 0);
    }
    if (sum.constant() == 0.0) continue;
    fastest = larger(fastest, max(sum - steadied_share * implicit[i], 0.0));
  }
  return fastest;
}

}  // namespace weft::expression
