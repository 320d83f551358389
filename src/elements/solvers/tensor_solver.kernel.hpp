// The passes of a solve by fast diagonalisation, over values that are stored with x fastest.
#pragma once

#include "kernel/pack.hpp"

namespace weft::kernel {

// A box that is its own mirror image along some axes falls into parts that are even or odd along
// each. A place in a part stands for a node and its images.
struct FoldArguments {
  double* parts;
  Index part_size;
  const double* field;
  const int* images;  // By pack, image and lane. Where there is none, the field's spare zero.
};

// Takes sums and differences: of a field's images, or else of the parts, which gives the images.
template <int Width, int Parts, bool OfField>
struct Fold : FoldArguments {
  using Lanes = Simd<double, Width>;
  struct Local {};

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    double* first = parts + team.item * Width;
    Array<typename Lanes::Pack, Parts> values;
    WEFT_UNROLL
    for (int i = 0; i < Parts; ++i) {
      values[i] = OfField ? Lanes::gather(field, images + (team.item * Parts + i) * Width)
                          : Lanes::load(first + i * part_size);
    }
    WEFT_UNROLL
    for (int bit = 1; bit < Parts; bit *= 2) {
      WEFT_UNROLL
      for (int i = 0; i < Parts; ++i) {
        if ((i & bit) != 0) continue;
        const auto image = values[i + bit];
        values[i + bit] = values[i] - image;
        values[i] += image;
      }
    }
    WEFT_UNROLL
    for (int i = 0; i < Parts; ++i) Lanes::store(first + i * part_size, values[i]);
  }
};

// Back into a field's own order.
struct TakeFromPlaces {
  double* to;
  const double* from;
  const int* places;
  double keep;

  WEFT_FUNCTION void operator()(Index i) const {
    to[i] = keep == 0 ? from[places[i]] : to[i] + from[places[i]];
  }
};

template <class Value>
struct Strided {
  Value* values;
  Index row_stride;
  Index batch_stride;

  [[nodiscard]] WEFT_FUNCTION Value* row(Index batch, Index index) const {
    return values + batch * batch_stride + index * row_stride;
  }
};

// For each batch, result = left × right. Its rows are whole tiles long.
struct ProductArguments {
  Strided<double> result;
  Strided<const double> left;
  Strided<const double> right;
  int rows;
  int depth;
  int row_tiles;
  int column_tiles;
  // If given, each entry is then divided by the sum of its row's and its column's, unless that is
  // zero.
  const double* row_terms;
  const double* column_terms;
  double scale;
  double shift;
};

// A team keeps a tile of the result in registers. Tiles that follow each other share their columns.
template <int Width, int Rows, int Packs>
struct MatrixProduct : ProductArguments {
  using Lanes = Simd<double, Width>;
  using T = typename Lanes::Pack;
  struct Local {};

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    const auto item = static_cast<int>(team.item);
    const int first_row = item % row_tiles * Rows;
    const int column = item / row_tiles % column_tiles * Packs * Width;
    const int batch = item / row_tiles / column_tiles;
    Array<const double*, Rows> factors;
    WEFT_UNROLL
    for (int i = 0; i < Rows; ++i)
      factors[i] = left.row(batch, first_row + i < rows ? first_row + i : first_row);

    Array<Array<T, Packs>, Rows> sums{};
    const double* across = right.row(batch, 0) + column;
    for (int k = 0; k < depth; ++k, across += right.row_stride) {
      WEFT_UNROLL
      for (int j = 0; j < Packs; ++j) {
        const T value = Lanes::load(across + j * Width);
        WEFT_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i][j] += factors[i][k] * value;
      }
    }
    WEFT_UNROLL
    for (int i = 0; i < Rows; ++i) {
      if (first_row + i < rows) store(sums[i], batch, first_row + i, column);
    }
  }

  WEFT_FUNCTION void store(const Array<T, Packs>& sums, int batch, int row, int column) const {
    WEFT_UNROLL
    for (int j = 0; j < Packs; ++j) {
      T value = sums[j];
      if (row_terms != nullptr) {
        const T sum =
            scale * (row_terms[row] + Lanes::load(column_terms + column + j * Width)) + shift;
        value = sum > 0 ? value / sum : T{};
      }
      Lanes::store(result.row(batch, row) + column + j * Width, value);
    }
  }
};

}  // namespace weft::kernel
