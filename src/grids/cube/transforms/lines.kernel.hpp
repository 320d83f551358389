// Complex Fourier transforms of a few lines of N points, by one team.
//
// This is Stockham's form of the mixed-radix algorithm: stages go back and forth between two
// buffers and leave the result in order. A stage joins `Radix` transforms of length `Done` into
// one, in each of its butterflies.
#pragma once

#include "grids/cube/transforms/arguments.kernel.hpp"

namespace weft::kernel {

// A butterfly of up to this many points is held in registers.
constexpr int largest_radix = 8;

// For the next stage, if the remaining ones must multiply the length by `rest`.
WEFT_FUNCTION constexpr int next_radix(int rest) {
  if (rest == 16) return 4;
  for (int radix = largest_radix; radix > 1; --radix) {
    if (rest % radix == 0) return radix;
  }
  int prime = largest_radix + 1;
  while (rest % prime != 0) ++prime;
  return prime;
}

WEFT_FUNCTION constexpr int phases_of_transform(int rest) {
  int phases = 0;
  for (; rest > 1; rest /= next_radix(rest)) phases += next_radix(rest) > largest_radix ? 2 : 1;
  return phases;
}

// Two real lines a and b are transformed at once, as z = a + ib. These are their modes at one k.
template <class T>
struct ModePair {
  Complex<T> a;
  Complex<T> b;

  // From the modes of z at k and at -k.
  static WEFT_FUNCTION ModePair parted(Complex<T> at, Complex<T> opposite) {
    return {{(at.re + opposite.re) * 0.5F, (at.im - opposite.im) * 0.5F},
            {(at.im + opposite.im) * 0.5F, (opposite.re - at.re) * 0.5F}};
  }
  [[nodiscard]] WEFT_FUNCTION Complex<T> at() const { return {a.re - b.im, b.re + a.im}; }
  [[nodiscard]] WEFT_FUNCTION Complex<T> opposite() const { return {a.re + b.im, b.re - a.im}; }
  // Where k and -k are one mode, only the real parts count.
  [[nodiscard]] WEFT_FUNCTION Complex<T> at_both() const { return {a.re, b.re}; }
};

struct NothingAside {
  WEFT_FUNCTION void operator()(int /*n*/) const {}
};

// T is Real or a pack of them. A GPU's neighbouring work-items take neighbouring lines if those are
// `Interleaved` in memory, and else neighbouring points.
template <class Real, class T, int N, Way Going, int Count = 1, bool Interleaved = true>
class FourierLines {
 public:
  using Value = Complex<T>;
  // Copies part by part. g++ would copy a whole Value in pieces narrower than its packs, which the
  // processor cannot forward from store to load.
  struct Held {
    T re;
    T im;

    WEFT_FUNCTION Held& operator=(const Value& value) {
      re = value.re;
      im = value.im;
      return *this;
    }
    WEFT_FUNCTION operator Value() const { return {re, im}; }
  };
  using Local = Array<Array<Held, N * Count>, 2>;

  WEFT_FUNCTION FourierLines(Team team, Local& local, const Real* roots)
      : team_(team), local_(local), roots_(reinterpret_cast<const Complex<Real>*>(roots)) {}

  // Takes read(point, line), and calls write(point, line, value). They may share their memory.
  // Calls of aside(n), for n from 0 to about N, are spread evenly over the work.
  template <class Read, class Write, class Aside = NothingAside>
  WEFT_FUNCTION void transform(Read read, Write write, Aside aside = {}) const {
    stages<1, 0>(read, write, aside);
  }

  // Where `read` may find what was put there before, and where `write` may put its values.
  [[nodiscard]] WEFT_FUNCTION Held& input(int point, int line = 0) const {
    return held(1, point, line);
  }
  [[nodiscard]] WEFT_FUNCTION Held& output(int point, int line = 0) const {
    return held(phases - 1, point, line);
  }

  // A phase that calls work(i, line) for each i below Points.
  template <int Points, class Work>
  WEFT_FUNCTION void for_each(Work work) const {
    team_.phase<Points * Count>([&](unsigned i) {
      work(static_cast<int>(Interleaved ? i / Count : i % Points),
           static_cast<int>(Interleaved ? i % Count : i / Points));
    });
  }

 private:
  static constexpr int phases = phases_of_transform(N);

  [[nodiscard]] WEFT_FUNCTION Held& held(int phase, int point, int line) const {
    return local_[phase % 2][Interleaved ? point * Count + line : line * N + point];
  }

  template <int Done, int Phase, class Read, class Write, class Aside>
  WEFT_FUNCTION void stages(Read read, Write write, Aside aside) const {
    constexpr int radix = next_radix(N / Done);
    constexpr int last_phase = Phase + (radix > largest_radix ? 1 : 0);
    if constexpr (Done * radix == N) {
      stage<Done, radix, Phase>(read, write, aside);
    } else {
      stage<Done, radix, Phase>(
          read, [&](int point, int line, Value value) { held(last_phase, point, line) = value; },
          aside);
      stages<Done * radix, last_phase + 1>(
          [&](int point, int line) -> Value { return held(last_phase, point, line); }, write,
          aside);
    }
  }

  template <int Done, int Radix, int Phase, class Read, class Write, class Aside>
  WEFT_FUNCTION void stage(Read read, Write write, Aside aside) const {
    constexpr int butterflies = N / Radix;
    const auto take = [&](unsigned butterfly, int r, int line) {
      const Value value = read(butterfly + r * butterflies, line);
      if (Done == 1 || r == 0) return Value{value.re, value.im};
      return turned(value, butterfly % Done * r * (butterflies / Done));
    };
    const auto give = [&](unsigned butterfly, int r, int line, Value value) {
      write(butterfly / Done * (Done * Radix) + butterfly % Done + r * Done, line, value);
    };

    if constexpr (Radix > largest_radix) {
      long_butterflies<Radix, Phase>(take, give);
    } else {
      for_each<butterflies>([&](int butterfly, int line) {
        WEFT_UNROLL
        for (int i = 0; i * phases < Radix; ++i)
          aside((Phase * N + static_cast<unsigned>(butterfly) * Radix) / phases + i);
        const auto modes = dft<Radix>([&](int r) { return take(butterfly, r, line); });
        WEFT_UNROLL
        for (int r = 0; r < Radix; ++r) give(butterfly, r, line, modes[r]);
      });
    }
  }

  // Of the values point(0) to point(Size - 1).
  template <int Size, class Point>
  [[nodiscard]] WEFT_FUNCTION Array<Value, Size> dft(Point point, int first = 0,
                                                     int step = 1) const {
    constexpr int half = Size / 2;
    Array<Value, Size> modes;
    if constexpr (Size == 1) {
      modes[0] = point(first);
    } else if constexpr (Size % 2 == 0) {
      const auto even = dft<half>(point, first, 2 * step);
      const auto odd = dft<half>(point, first + step, 2 * step);
      WEFT_UNROLL
      for (int k = 0; k < half; ++k) {
        Value term = odd[k];
        if (k > 0) term = 4 * k == Size ? quarter_turned(term) : turned(term, k * (N / Size));
        modes[k] = even[k] + term;
        modes[k + half] = even[k] - term;
      }
    } else {
      Array<Value, Size> folded;
      modes[0] = folded[0] = point(first);
      WEFT_UNROLL
      for (int r = 1; r <= half; ++r) {
        const Value low = point(first + r * step), high = point(first + (Size - r) * step);
        folded[r] = low + high;
        folded[Size - r] = low - high;
        modes[0] = modes[0] + folded[r];
      }
      WEFT_UNROLL
      for (int k = 1; k <= half; ++k) {
        OddSum sum{folded[0], {}};
        WEFT_UNROLL
        for (int r = 1; r <= half; ++r)
          sum.add(folded[r], folded[Size - r], roots_[k * r % Size * (N / Size)]);
        modes[k] = sum.at();
        modes[Size - k] = sum.opposite();
      }
    }
    return modes;
  }

  // The same sums as for a small odd size, with the folded points in a buffer.
  template <int Prime, int Phase, class Take, class Give>
  WEFT_FUNCTION void long_butterflies(Take take, Give give) const {
    constexpr int pairs = Prime / 2 + 1;
    const auto folded = [&](int butterfly, int r, int line) -> Held& {
      return held(Phase, butterfly * Prime + r, line);
    };
    for_each<N / Prime * pairs>([&](int i, int line) {
      const int butterfly = i / pairs, r = i % pairs;
      const Value low = take(butterfly, r, line);
      const Value high = r > 0 ? take(butterfly, Prime - r, line) : Value{};
      folded(butterfly, r, line) = low + high;
      if (r > 0) folded(butterfly, Prime - r, line) = low - high;
    });
    for_each<N / Prime * pairs>([&](int i, int line) {
      const int butterfly = i / pairs, k = i % pairs;
      OddSum sum{folded(butterfly, 0, line), {}};
      WEFT_ROLLED
      for (int r = 1, power = k; r < pairs; ++r, power += power + k < Prime ? k : k - Prime) {
        sum.add(folded(butterfly, r, line), folded(butterfly, Prime - r, line),
                roots_[power * (N / Prime)]);
      }
      give(butterfly, k, line, sum.at());
      if (k > 0) give(butterfly, Prime - k, line, sum.opposite());
    });
  }

  // Modes k and -k of an odd number of points, from the sums and differences of points r and -r.
  struct OddSum {
    Value cosines;
    Value sines;

    WEFT_FUNCTION void add(Value sum, Value difference, Complex<Real> root) {
      cosines = {cosines.re + sum.re * root.re, cosines.im + sum.im * root.re};
      sines = {sines.re - difference.re * root.im, sines.im - difference.im * root.im};
    }
    [[nodiscard]] WEFT_FUNCTION Value at() const { return cosines + quarter_turned(sines); }
    [[nodiscard]] WEFT_FUNCTION Value opposite() const { return cosines - quarter_turned(sines); }
  };

  // Times exp(∓2πi power / N).
  [[nodiscard]] WEFT_FUNCTION Value turned(Value value, int power) const {
    const Real cosine = roots_[power].re, sine = roots_[power].im;
    if constexpr (Going == Way::forward) {
      return {value.re * cosine - value.im * sine, value.im * cosine + value.re * sine};
    } else {
      return {value.re * cosine + value.im * sine, value.im * cosine - value.re * sine};
    }
  }
  static WEFT_FUNCTION Value quarter_turned(Value value) {
    return Going == Way::forward ? Value{value.im, -value.re} : Value{-value.im, value.re};
  }

  Team team_;
  Local& local_;
  const Complex<Real>* roots_;
};

}  // namespace weft::kernel
