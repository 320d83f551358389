// A cube's Fourier transform on a CPU, with a line in each lane of a pack. `Width` is from 2 to N.
#pragma once

#include "grids/cube/transforms/lines.kernel.hpp"
#include "kernel/pack.hpp"

namespace weft::kernel {

// Memory that is fetched into the cache while a pack of lines is transformed: as much as they hold,
// in N pieces. Left to the hardware, arithmetic and memory would take turns.
template <class Real, int Width>
struct Upcoming {
  const Real* start;
  Index stride = packs_in_run * 2 * Width;  // From one run of pieces to the next.

  WEFT_FUNCTION void operator()(unsigned piece) const {
    constexpr int cache_line = 64 / sizeof(Real);
    const Real* first = start + piece / packs_in_run * stride + piece % packs_in_run * 2 * Width;
    WEFT_UNROLL
    for (int i = 0; i < 2 * Width; i += cache_line) __builtin_prefetch(first + i, 0, 2);
  }
};

// A copy of up to `Count` packs of a matrix's columns, each pack by itself and filled up with
// zeros.
template <class Real, int N, int Width, int Count>
class ColumnPacks {
 public:
  static constexpr Index stride = 2 * Width;

  WEFT_FUNCTION Real* operator[](int pack) { return &values_[pack][0]; }

  // Forward into the copy, or backward out of it.
  template <Way Going>
  WEFT_FUNCTION void copy(Real* matrix, Index matrix_stride, int columns) {
    const int whole = columns / Width;
    if (Going == Way::forward && whole * Width < columns) values_[whole] = {};
    WEFT_ROLLED
    for (int n = 0; n < N; ++n) {
      Real* row = matrix + n * matrix_stride;
      WEFT_ROLLED
      for (int pack = 0; pack < whole; ++pack) {
        move<Going, Width>(row + pack * stride, (*this)[pack] + n * stride);
        move<Going, Width>(row + pack * stride + Width, (*this)[pack] + n * stride + Width);
      }
      for (int i = 0; i < columns % Width; ++i)
        move<Going, 2>(row + whole * stride + 2 * i, (*this)[whole] + n * stride + 2 * i);
    }
  }

 private:
  template <Way Going, int Size>
  static WEFT_FUNCTION void move(Real* outside, Real* inside) {
    const auto values = Simd<Real, Size>::load(Going == Way::forward ? outside : inside);
    Simd<Real, Size>::store(Going == Way::forward ? inside : outside, values);
  }

  // The spare row keeps the packs in different sets of the cache.
  alignas(64) Array<Array<Real, (N + 1) * stride>, Count> values_;
};

template <class Real, int N, Way Going, int Width>
class PackedLines {
  using Packs = Simd<Real, Width>;
  using Pack = typename Packs::Pack;
  using Lines = FourierLines<Real, Pack, N, Going>;
  using Value = Complex<Pack>;
  using Square = Array<Pack, Width>;
  static constexpr int length = WholeRow<N>::length;
  static constexpr int row_of_modes = 2 * WholeRow<N>::pitch;

 public:
  using Next = Upcoming<Real, Width>;
  using Local = typename Lines::Local;

  WEFT_FUNCTION PackedLines(Team team, Local& local, const Real* roots)
      : lines_(team, local, roots) {}

  // In place. One exchange parts real from imaginary, and another joins them: it does not matter
  // which column lands in which lane.
  WEFT_FUNCTION void columns(Real* start, Index stride, Next next) const {
    const auto read = [&](int n, int) {
      Value value{Packs::load(start + n * stride), Packs::load(start + n * stride + Width)};
      exchange<1>(value.re, value.im);
      return value;
    };
    const auto write = [&](int n, int, Value value) {
      exchange<1>(value.re, value.im);
      Packs::store(start + n * stride, value.re);
      Packs::store(start + n * stride + Width, value.im);
    };
    lines_.transform(read, write, next);
  }

  // These two take 2 × Width rows. The i-th starts at in_field(i), and its modes in the row
  // number(i).
  WEFT_FUNCTION void forward_rows(const Real* field, Real* modes, auto in_field, auto number,
                                  Next next) const {
    const auto in_modes = [&](int i) { return number(i) * row_of_modes; };
    for_squares<N>([&](int x) {
      const Square a = load(field + x, in_field, 0);
      const Square b = load(field + x, in_field, Width);
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i) lines_.input(x + i) = Value{a[i], b[i]};
    });
    transform_held(next);
    for_squares<2 * length>([&](int place) {
      Square a, b;
      WEFT_UNROLL
      for (int i = 0; i < Width; i += 2) {
        const unsigned k = (place + i) / 2;
        const auto pair = ModePair<Pack>::parted(lines_.output(k), lines_.output((N - k) % N));
        a[i] = pair.a.re, a[i + 1] = pair.a.im;
        b[i] = pair.b.re, b[i + 1] = pair.b.im;
      }
      store(modes + place, in_modes, 0, a);
      store(modes + place, in_modes, Width, b);
    });
    clear_padding(modes, in_modes);
  }

  WEFT_FUNCTION void backward_rows(Real* modes, Real* field, auto in_field, auto number,
                                   Next next) const {
    const auto in_modes = [&](int i) { return number(i) * row_of_modes; };
    for_squares<2 * length>([&](int place) {
      const Square a = load(modes + place, in_modes, 0);
      const Square b = load(modes + place, in_modes, Width);
      WEFT_UNROLL
      for (int i = 0; i < Width; i += 2) {
        const int k = (place + i) / 2;
        const ModePair<Pack> pair{{a[i], a[i + 1]}, {b[i], b[i + 1]}};
        if (k == 0 || 2 * k == N) {
          lines_.input(k) = pair.at_both();
        } else {
          lines_.input(k) = pair.at();
          lines_.input(N - k) = pair.opposite();
        }
      }
    });
    clear_padding(modes, in_modes);
    transform_held(next);
    for_squares<N>([&](int x) {
      Square a, b;
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i)
        a[i] = lines_.output(x + i).re, b[i] = lines_.output(x + i).im;
      store(field + x, in_field, 0, a);
      store(field + x, in_field, Width, b);
    });
  }

 private:
  // Exchanges the lanes of `a` that have the bit `Bit` with those of `b` that lack it.
  template <int Bit, int... Lane>
  static WEFT_FUNCTION void exchange(Pack& a, Pack& b) {
    if constexpr (sizeof...(Lane) < Width) {
      exchange<Bit, Lane..., sizeof...(Lane)>(a, b);
    } else {
      const Pack low = __builtin_shufflevector(a, b, (Lane & Bit ? Width + Lane - Bit : Lane)...);
      b = __builtin_shufflevector(a, b, (Lane & Bit ? Width + Lane : Lane + Bit)...);
      a = low;
    }
  }

  template <int Bit = 1>
  static WEFT_FUNCTION void transpose(Square& square) {
    WEFT_UNROLL
    for (int i = 0; i < Width; ++i) {
      if ((i & Bit) == 0) exchange<Bit>(square[i], square[i | Bit]);
    }
    if constexpr (2 * Bit < Width) transpose<2 * Bit>(square);
  }

  // The last square overlaps the one before.
  template <int Length, class Work>
  static WEFT_FUNCTION void for_squares(Work work) {
    WEFT_ROLLED
    for (int x = 0; x < Length; x += Width)
      work(Length % Width == 0 || x + Width <= Length ? x : Length - Width);
  }

  // These two transpose: each of `Width` rows is one lane.
  static WEFT_FUNCTION Square load(const Real* from, auto start, int first) {
    Square square;
    WEFT_UNROLL
    for (int i = 0; i < Width; ++i) square[i] = Packs::load(from + start(first + i));
    transpose(square);
    return square;
  }
  static WEFT_FUNCTION void store(Real* to, auto start, int first, Square square) {
    transpose(square);
    WEFT_UNROLL
    for (int i = 0; i < Width; ++i) Packs::store(to + start(first + i), square[i]);
  }

  // The padding is transformed along with the columns, and would otherwise grow without end.
  static WEFT_FUNCTION void clear_padding(Real* modes, auto start) {
    if constexpr (row_of_modes > 2 * length) {
      for (int i = 0; i < 2 * Width; ++i) as_complex(modes + start(i))[length] = {};
    }
  }

  WEFT_FUNCTION void transform_held(Next next) const {
    lines_.transform([&](int n, int) -> Value { return lines_.input(n); },
                     [&](int n, int, Value value) { lines_.output(n) = value; }, next);
  }

  Lines lines_;
};

// For slabs, along x and y. A team takes a plane, which stays in the cache from the one to the
// other.
template <class Real, int N, Way Going, int Width>
struct CpuPlanes : RowArguments<Real> {
  using Lines = PackedLines<Real, N, Going, Width>;
  struct Local {
    typename Lines::Local lines;
    ColumnPacks<Real, N, Width, 1> last;
  };
  // The plane's last row stands in for those beyond it.
  struct Rows {
    int first;
    Index stride;

    WEFT_FUNCTION Index operator()(int i) const {
      return (N % (2 * Width) == 0 || first + i < N ? first + i : N - 1) * stride;
    }
  };

  void operator()(Team team, Local& local) const {
    constexpr Index pitch = Lattice<N, 1>::stride(1), stride = 2 * WholeRow<N>::pitch;
    constexpr int rest = WholeRow<N>::length % Width, whole = WholeRow<N>::length - rest;
    const Lines lines(team, local.lines, this->roots);
    Real* values = this->field + team.item * Lattice<N, 1>::stride(2);
    Real* plane = this->modes + team.item * N * stride;
    const Real* next_values = values + (Going == Way::forward ? Lattice<N, 1>::stride(2) : 0);

    if constexpr (Going == Way::forward) {
      WEFT_ROLLED
      for (int y = 0; y < N; y += 2 * Width)
        lines.forward_rows(values, plane, Rows{y, pitch}, Rows{y, 1},
                           {plane + (y + 2 * Width) * stride});
    }
    local.last.template copy<Way::forward>(plane + 2 * whole, stride, rest);
    WEFT_ROLLED
    for (int x = 0; x < whole + rest; x += Width) {
      lines.columns(x < whole ? plane + 2 * x : local.last[0], x < whole ? stride : 2 * Width,
                    {next_values + 2 * x * N});
    }
    local.last.template copy<Way::backward>(plane + 2 * whole, stride, rest);
    if constexpr (Going == Way::backward) {
      WEFT_ROLLED
      for (int y = 0; y < N; y += 2 * Width)
        lines.backward_rows(plane, values, Rows{y, pitch}, Rows{y, 1}, {plane + (N + y) * stride});
    }
  }
};

// For rods, along x. A team takes 2 × Width rows, of any planes. The rod's last row stands in for
// those beyond it.
template <class Real, int N, int Across, Way Going, int Width>
struct CpuRows : RowArguments<Real> {
  using Lines = PackedLines<Real, N, Going, Width>;
  using Local = typename Lines::Local;

  void operator()(Team team, Local& local) const {
    const Index first = team.item * 2 * Width, last = this->rows - 1;
    const auto number = [&](int i) { return first + i < last ? first + i : last; };
    Array<Index, 2 * Width> starts;
    WEFT_ROLLED
    for (int i = 0; i < 2 * Width; ++i) starts[i] = Lattice<N, Across>::row(number(i), this->rod);
    const auto in_field = [&](int i) { return starts[i]; };

    const Lines lines(team, local, this->roots);
    const Real* next = this->modes + (first + 2 * Width) * 2 * WholeRow<N>::pitch;
    if constexpr (Going == Way::forward) {
      lines.forward_rows(this->field, this->modes, in_field, number, {next});
    } else {
      lines.backward_rows(this->modes, this->field, in_field, number, {next});
    }
  }
};

// Along z, or a rod's y, for one matrix. A team works on a copy of a run of columns, since in the
// matrix their points often fall in one set of the cache. Meanwhile it fetches the next run.
template <class Real, int N, Way Going, int Width>
struct CpuColumns : ColumnArguments<Real> {
  using Lines = PackedLines<Real, N, Going, Width>;
  struct Local {
    typename Lines::Local lines;
    ColumnPacks<Real, N, Width, packs_in_run> packs;
  };

  void operator()(Team team, Local& local) const {
    constexpr int run = packs_in_run * Width;
    const Lines lines(team, local.lines, this->roots);
    const Index stride = 2 * this->columns, left = this->columns - team.item * run;
    const int count = left < run ? static_cast<int>(left) : run;
    Real* start = this->modes + 2 * team.item * run;

    local.packs.template copy<Way::forward>(start, stride, count);
    WEFT_ROLLED
    for (int pack = 0; pack * Width < count; ++pack) {
      lines.columns(local.packs[pack], 2 * Width,
                    {start + 2 * run + pack * N / packs_in_run * stride, stride});
    }
    local.packs.template copy<Way::backward>(start, stride, count);
  }
};

}  // namespace weft::kernel
