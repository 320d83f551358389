// A cube's Fourier transform along one axis on a GPU, where a team takes `Count` lines.
#pragma once

#include "grids/cube/transforms/lines.kernel.hpp"

namespace weft::kernel {

// Along x. Each line is two of the field's rows; an odd one out is paired with zeros.
template <class Real, int N, int Across, Way Going, int Count>
struct GpuRows : RowArguments<Real> {
  using Lines = FourierLines<Real, Real, N, Going, Count, false>;
  using Local = typename Lines::Local;
  using Value = Complex<Real>;
  static constexpr int team_size = (N + 3) / 4 * Count;
  static constexpr int length = WholeRow<N>::length;
  static constexpr int pitch = WholeRow<N>::pitch;

  void operator()(Team team, Local& local) const {
    const Lines lines(team, local, this->roots);
    const Index first = team.item * 2 * Count;
    if constexpr (Going == Way::forward) {
      lines.transform(
          [&](int x, int line) {
            return Value{value(first + 2 * line, x), value(first + 2 * line + 1, x)};
          },
          [&](int k, int line, Value mode) { lines.output(k, line) = mode; });
      lines.template for_each<length>([&](int k, int line) {
        const auto pair =
            ModePair<Real>::parted(lines.output(k, line), lines.output((N - k) % N, line));
        set_mode(first + 2 * line, k, pair.a);
        set_mode(first + 2 * line + 1, k, pair.b);
      });
    } else {
      lines.transform(
          [&](int k, int line) {
            const int stored = k < length ? k : N - k;
            const ModePair<Real> pair{mode(first + 2 * line, stored),
                                      mode(first + 2 * line + 1, stored)};
            if (k == 0 || 2 * k == N) return pair.at_both();
            return k < length ? pair.at() : pair.opposite();
          },
          [&](int x, int line, Value values) {
            set_value(first + 2 * line, x, values.re);
            set_value(first + 2 * line + 1, x, values.im);
          });
    }
    // The padding is transformed along with the columns, and would otherwise grow without end.
    if constexpr (pitch > length)
      team.phase<2 * Count>([&](int row) { set_mode(first + row, length, {}); });
  }

 private:
  [[nodiscard]] WEFT_FUNCTION Real value(Index row, int x) const {
    return row < this->rows ? this->field[Lattice<N, Across>::row(row, this->rod) + x] : 0;
  }
  WEFT_FUNCTION void set_value(Index row, int x, Real to) const {
    if (row < this->rows) this->field[Lattice<N, Across>::row(row, this->rod) + x] = to;
  }
  [[nodiscard]] WEFT_FUNCTION Value mode(Index row, int k) const {
    return row < this->rows ? as_complex(this->modes)[row * pitch + k] : Value{};
  }
  WEFT_FUNCTION void set_mode(Index row, int k, Value to) const {
    if (row < this->rows) as_complex(this->modes)[row * pitch + k] = to;
  }
};

// Along y or z.
template <class Real, int N, Way Going, int Count>
struct GpuColumns : ColumnArguments<Real> {
  using Lines = FourierLines<Real, Real, N, Going, Count>;
  using Local = typename Lines::Local;
  using Value = Complex<Real>;
  static constexpr int team_size = (N + 3) / 4 * Count;

  void operator()(Team team, Local& local) const {
    const Index stride = this->columns;
    const Index teams_per_matrix = (stride + Count - 1) / Count;
    const Index first = team.item % teams_per_matrix * Count;
    Value* start = as_complex(this->modes) + team.item / teams_per_matrix * N * stride + first;
    const Index present = stride - first;
    Lines(team, local, this->roots)
        .transform(
            [&](int n, int line) { return line < present ? start[n * stride + line] : Value{}; },
            [&](int n, int line, Value value) {
              if (line < present) start[n * stride + line] = value;
            });
  }
};

}  // namespace weft::kernel
