#include "simulation/on_grids/sampling.hpp"

#include "pictures/grid_picture.hpp"

namespace weft {
namespace {

grids::Box moved(grids::Box box, const grids::Triple& by, int sign) {
  for (int axis = 0; axis < 3; ++axis) {
    box.low[axis] += sign * by[axis];
    box.high[axis] += sign * by[axis];
  }
  return box;
}

OwnPoints points_of(const grids::Block& block) {
  OwnPoints points;
  const auto& [x, y, z] = block.grid().axes;
  const grids::Box box = moved(block.box(), block.first(), 1);
  for (int k = box.low[2]; k < box.high[2]; ++k) {
    for (int j = box.low[1]; j < box.high[1]; ++j) {
      for (int i = box.low[0]; i < box.high[0]; ++i) {
        points.numbers.push_back(i + x.points * (j + std::int64_t{y.points} * k));
        points.positions.push_back({x.position(i), y.position(j), z.position(k)});
      }
    }
  }
  return points;
}

}  // namespace

grids::Box in_block(const grids::Block& block, const grids::Box& box) {
  return moved(box, block.first(), -1);
}

std::vector<grids::Box> slabs_in_grid(const grids::Block& block) {
  std::vector<grids::Box> slabs = block.slabs();
  for (grids::Box& slab : slabs) slab = moved(slab, block.first(), 1);
  return slabs;
}

GridSnapshot take_snapshot(const grids::Block& block, const std::vector<NamedField>& fields,
                           grids::Readout& sampler, double time) {
  sampler.update(time);
  GridSnapshot snapshot{block.grid(), time, slabs_in_grid(block)};
  for (int next = 0; const NamedField& field : fields) {
    std::vector<BoxValues> components(field.value.components.size());
    for (BoxValues& component : components) {
      component = [&, number = next++](const grids::Box& box, std::span<double> values) {
        sampler.download(number, in_block(block, box), values);
      };
    }
    snapshot.fields.push_back({field.name, std::move(components)});
  }
  return snapshot;
}

Sampling grid_sampling(const grids::Block& block, const MakeSampler& make_sampler,
                       const Communicator& ranks) {
  const auto prepare_values =
      [&block, make_sampler](const expression::Expression& value) -> Sampling::Values {
    const std::shared_ptr<grids::Readout> sampler = make_sampler(value.components);
    return [&block, sampler, count = value.components.size()](double time) {
      sampler->update(time);
      OwnValues values(count, std::vector<double>(block.box().count()));
      for (int c = 0; std::vector<double> & component : values)
        sampler->download(c++, block.box(), component);
      return values;
    };
  };
  const auto prepare_picture = [&block, make_sampler,
                                ranks](const NamedField& scalar) -> Sampling::Painter {
    const std::shared_ptr<grids::Readout> sampler = make_sampler(scalar.value.components);
    return [&block, sampler, scalar, ranks](const Shot& shot) {
      write_picture(shot, take_snapshot(block, {scalar}, *sampler, shot.time), ranks);
    };
  };
  return {[&block] { return points_of(block); }, prepare_values, prepare_picture};
}

}  // namespace weft
