// Adds up a coarse problem's entries into rows.
#include <algorithm>
#include <numeric>

#include "coarse/methods.hpp"

namespace weft {
namespace {

struct Term {
  std::int64_t column;
  double value;
};

void append_row(MatrixRows& rows, std::int64_t row, std::span<Term> terms) {
  std::ranges::sort(terms, {}, &Term::column);
  const std::size_t start = rows.columns.size();
  for (const Term& term : terms) {
    if (rows.columns.size() > start && rows.columns.back() == term.column) {
      rows.values.back() += term.value;
    } else if (term.value != 0) {
      rows.columns.push_back(term.column);
      rows.values.push_back(term.value);
    }
  }
  const bool empty = rows.columns.size() == start;
  if (empty) {
    rows.columns.push_back(row);
    rows.values.push_back(1);
  }
  rows.mask.push_back(empty ? 0 : 1);
  rows.lengths.push_back(static_cast<int>(rows.columns.size() - start));
}

}  // namespace

MatrixRows assemble_rows(const CoarseProblem& problem, const Communicator& ranks) {
  MatrixRows rows{.blocks = {problem.total, ranks.size()}};
  const std::int64_t first = rows.blocks.first(ranks.rank());
  const std::int64_t count = rows.blocks.first(ranks.rank() + 1) - first;
  const auto is_own = [&](const MatrixEntry& entry) {
    return entry.row >= first && entry.row < first + count;
  };

  std::vector<MatrixEntry> foreign;
  std::vector<int> owners;
  for (const MatrixEntry& entry : problem.entries) {
    if (is_own(entry)) continue;
    foreign.push_back(entry);
    owners.push_back(rows.blocks.rank_of(entry.row));
  }
  const std::vector<MatrixEntry> arrived = route(foreign, owners, ranks);
  const auto for_own_entries = [&](auto visit) {
    for (const auto* entries : {&problem.entries, &arrived}) {
      for (const MatrixEntry& entry : *entries) {
        if (is_own(entry)) visit(entry);
      }
    }
  };

  // A counting sort by row. Filling each row from its end leaves its start behind.
  std::vector<std::size_t> starts(count + 1);
  for_own_entries([&](const MatrixEntry& entry) { ++starts[entry.row - first]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Term> terms(starts.back());
  for_own_entries([&](const MatrixEntry& entry) {
    terms[--starts[entry.row - first]] = {entry.column, entry.value};
  });
  for (std::int64_t i = 0; i < count; ++i) {
    append_row(rows, first + i, std::span(terms).subspan(starts[i], starts[i + 1] - starts[i]));
  }
  return rows;
}

}  // namespace weft
