#include "domains/on_elements/field_transfer.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "mesh/box.hpp"

namespace weft {
namespace {

// A box whose file lists the elements in no order of place.
class ScatteredFlow final : public StoredFlow {
 public:
  ScatteredFlow() {
    dimension = 2;
    elements = whole_.total_elements;
    has_geometry = true;
  }

  [[nodiscard]] std::vector<Point> points(Ids ids) const override {
    std::vector<Point> all;
    for (const std::int64_t id : ids)
      std::ranges::copy(whole_.points_of(id * 1009 % elements), std::back_inserter(all));
    return all;
  }
  [[nodiscard]] bool has(const std::string& /*field*/) const override { return false; }
  [[nodiscard]] std::vector<double> read(const std::string& /*field*/, Ids /*ids*/) const override {
    return {};
  }

 private:
  Mesh whole_ = lay_out_box({.dimension = 2, .elements = {48, 48}}, 1, Communicator::self());
};

TEST(FieldTransferOnRanks, APointIsSoughtOnAboutOneRankWhateverTheOrderOfTheFile) {
  const Communicator ranks = Communicator::world();
  const ScatteredFlow source;
  const std::vector<Point> points =
      make_box({.dimension = 2, .elements = {11, 13}}, 4, ranks).points;
  const auto [ids, lookup] = look_up_stored(source, points, ranks);
  ASSERT_EQ(lookup.found.size(), points.size());
  EXPECT_LT(ranks.sum(1.0 * lookup.questions), ranks.sum(1.2 * points.size()));

  const std::vector<Point> corners = source.points(ids);
  std::vector<Point> places;
  for (const auto& [element, reference] : lookup.spots) {
    const Point& low = corners[4 * element];
    places.push_back({low[0] + (reference[0] + 1) / 96, low[1] + (reference[1] + 1) / 96, 0});
  }
  for (auto point = points.begin(); const Point& place : lookup.route.reply(places))
    EXPECT_LT(geometry::length(geometry::operator-(place, *point++)), 1e-12);
}

}  // namespace
}  // namespace weft
