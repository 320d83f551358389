#include "domains/on_elements/mesh_input.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "domains/memory_limit.hpp"
#include "input/toml.hpp"
#include "mesh/numbering.hpp"
#include "mesh/quality.hpp"
#include "simulation/in_scratch_folder.hpp"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// The keys start on line 2, and the case lies beside the formats' small meshes.
Mesh build(const std::string& keys, double bytes_per_node = 100) {
  input::Case input(
      input::parse_toml("[mesh]\n" + keys, WEFT_SOURCE_DIR "/tests/formats/data/case.toml"),
      mesh_keys());
  return build_mesh(input, [&](int, int) { return bytes_per_node; }, Communicator::world());
}

std::string refusal(const std::string& keys, double bytes_per_node = 100) {
  try {
    build(keys, bytes_per_node);
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

std::string square(const std::string& more) {
  return "min = [0, 0]\nmax = [1, 1]\nelements = [2, 2]\n" + more;
}

std::string ring(const std::string& more) {
  return "file = 'hexahedron_5_v41_binary.msh'\n" + more;
}

TEST(MeshInputOnRanks, ABoxIsClusteredJoinedAndMapped) {
  const Communicator ranks = Communicator::world();
  for (const std::string periodic : {"['x']", "[['xmax', 'xmin']]"}) {
    const Mesh mesh =
        build(square("order = 4\nedges.y = 'y^2'\n"
                     "map = ['3 * x + y', 'y + 0.1 * sin(2 * pi * x)']\nperiodic = " +
                     periodic));
    EXPECT_THAT(mesh.boundary_names, ElementsAre("ymin", "ymax"));
    EXPECT_EQ(number_nodes(mesh, 4, ranks).total, 8 * 9);
    EXPECT_NEAR(measure_quality(mesh, ranks).volume, 3, 1e-12);
    for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
      if (mesh.elements[e].id != 2) continue;
      EXPECT_EQ(mesh.points_of(e).front(), (Point{0.25, 0.25, 0}));
    }
  }
}

TEST(MeshInputOnRanks, AFileIsMappedAndItsLooseFacesAreNamed) {
  const Mesh mesh = build(ring("map = ['x', 'y', '2 * z']"));
  EXPECT_THAT(mesh.boundary_names, ElementsAre("outer wall", "7", "unnamed"));
  EXPECT_NEAR(measure_quality(mesh, Communicator::world()).volume, 1.5 * std::numbers::pi, 1e-3);
}

TEST(MeshInputOnRanks, EachMistakeIsNamedAtItsKey) {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"order = 3", "mesh.min: ", "a file, or a box"},
      {square("order = 16"), ":5: mesh.order", "15"},
      {"min = [0]\nmax = [1]\nelements = [1]", ":2: mesh.min", "2 or 3"},
      {"min = [0, 0]\nmax = [1, 1, 1]\nelements = [1, 1]", ":3: mesh.max", "length is 3"},
      {"min = [0, 0]\nmax = [1, 1]\nelements = [1]", ":4: mesh.elements", "length is 1"},
      {"min = [0, 1]\nmax = [1, 1]\nelements = [1, 1]", ":3: mesh.max", "along y"},
      {"min = [0, 0]\nmax = [1, 1]\nelements = [3, 0]", ":4: mesh.elements", "0"},
      {"min = [0, 0, 0]\nmax = [1, 1, 1]\nelements = [2000000000, 2000000000, 2000000000]",
       ":4: mesh.elements", "of memory"},
      {square("edges.y = 'sin(3 * y)'"), ":5: mesh.edges.y", "increases with y"},
      {square("edges.y = 'log(y)'"), ":5: mesh.edges.y", "not finite"},
      {square("edges.y = 'x + y'"), ":5: mesh.edges.y", "only on y"},
      {square("edges.z = 'z'"), ":5: mesh.edges.z", "2D"},
      {square("periodic = ['z']"), ":5: mesh.periodic", "not an axis"},
      {square("periodic = [[1, 2]]"), ":5: mesh.periodic", "quotes"},
      {square("periodic = [['xmin', 'xmx']]"), ":5: mesh.periodic", "xmax"},
      {square("map = ['-x', 'y']"), ":5: mesh.map", "mirrors"},
      {square("map = ['x', 'sqrt(y - 0.5)']"), ":5: mesh.map", "finite"},
      {square("map = ['x', 'y * (1 + x)']\nperiodic = ['x']"), ":5: mesh.map", "periodic"},
      {ring("min = [0, 0]"), ":3: mesh.min", "from a file"},
      {ring("periodic = ['7', 'unnamed']"), ":3: mesh.periodic", "pairs"},
      {"file = 'absent.msh'", ":2: mesh.file", "no file"}};
  for (const auto& [keys, place, words] : mistakes) {
    EXPECT_THAT(refusal(keys), AllOf(HasSubstr(place), HasSubstr(words), HasSubstr("fix: ")));
  }
  EXPECT_THAT(refusal(ring(""), 1e15), AllOf(HasSubstr(":2: mesh.file"), HasSubstr("B of memory")));
}

using MemoryLimit = test::InScratchFolder;

TEST_F(MemoryLimit, IsTheLeastOfTheEnclosingGroups) {
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/memory"}) {
    std::filesystem::create_directories(folder);
  }
  EXPECT_GT(memory_limit("."), 1e8);
  write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "5000000\n");
  EXPECT_EQ(describe_bytes(memory_limit(".")), "5 MB");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1230\n");
  EXPECT_EQ(describe_bytes(memory_limit(".")), "1.23 kB");
}

}  // namespace
}  // namespace weft
