// The results of reductions, which stay on the device until the host needs one. That wait then
// brings those of all.
#pragma once

#include <vector>

#include "runtime/engine.hpp"
#include "runtime/kernel.hpp"

namespace weft {

class Totals {
 public:
  // With room for so many results.
  Totals(Engine& engine, int count);
  Totals(const Totals&) = delete;
  Totals& operator=(const Totals&) = delete;
  ~Totals();

  // All the kernel's results go to the places from `first` on.
  template <class Arguments>
  void reduce(int first, const Kernel<Arguments>& kernel, Index items, const Arguments& arguments) {
    kernel.reduce_on_device(items, arguments, begin_reduction() + first);
  }

  // Both are of this rank alone. The first waits, unless an earlier wait has brought them.
  [[nodiscard]] std::vector<double> on_host() const;
  [[nodiscard]] const double* on_device() const;

 private:
  double* begin_reduction();

  TotalsBoard& board_;
  int count_;
  int first_;
  long reduction_ = 0;  // Its latest, among those of all Totals.
};

}  // namespace weft
