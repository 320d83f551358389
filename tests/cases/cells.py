"""Writes Gmsh files of curved cells, of any shapes, that fill the image of a box."""

import itertools

import numpy as np

# Gmsh's type, and the edges whose middles follow the corners, by dimension and corners.
TYPES = {
    (1, 2): (8, "01"),
    (2, 3): (9, "01 12 20"),
    (2, 4): (16, "01 12 23 30"),
    (3, 4): (11, "01 12 20 30 32 31"),
    (3, 6): (18, "01 02 03 12 14 25 34 35 45"),
    (3, 8): (17, "01 03 04 12 15 23 26 37 45 47 56 67"),
}
FACES = {
    (2, 3): "01 12 20",
    (2, 4): "01 12 23 30",
    (3, 4): "012 013 023 123",
    (3, 6): "012 345 0143 1254 2035",
    (3, 8): "0123 4567 0154 1265 2376 3047",
}
CUBIC = {8: 26, 9: 20, 16: 39, 11: 137, 18: 111, 17: 99}  # The types with two nodes on each edge.
# The cells of a unit square or cube, as the digits of their corners. Half are left-handed.
SHAPES = {
    "triangles": ["00 10 11", "00 01 11"],
    "quadrilaterals": ["00 10 11 01"],
    "prisms": ["000 100 110 001 101 111", "000 010 110 001 011 111"],
    "hexahedra": ["000 100 110 010 001 101 111 011"],
    "tetrahedra": [
        f"000 {a} {b} 111"
        for a in ("100", "010", "001")
        for b in ("110", "101", "011")
        if b[a.index("1")] == "1"
    ],
}


def digits(words):
    return [tuple(map(int, word)) for word in words.split()]


def write_cells(
    path,
    counts,
    shapes,
    place,
    curved=(),
    links=(),
    group=None,
    partitions=1,
    order=2,
    plate=None,
    bend=None,
):
    """`place` takes a vertex's indices to its position, and `shapes` and `group` those of a box to
    the names of its cells' shape and group. The sides are named i0, i1, j0 and so on. Only edges in
    those that are `curved` bend, as a mesher leaves them. `links` are periodic axes.
    `plate` tells the inner faces of a group by their corners, and `bend` how an edge bulges."""
    dimension = len(counts)
    sides = [f"{'ijk'[axis]}{end}" for axis in range(dimension) for end in (0, 1)]
    nodes, records, groups = {}, [], []

    def sides_of(corners):
        return [
            name
            for k, name in enumerate(sides)
            if all(corner[k // 2] == k % 2 * counts[k // 2] for corner in corners)
        ]

    def node(*ends):
        if set(sides_of(ends)) & set(curved):
            position = place(*np.mean(ends, axis=0))
        else:
            position = np.mean([place(*end) for end in ends], axis=0)
        if bend and len(ends) > 1:
            position = position + bend(ends)
        return nodes.setdefault(tuple(sorted(ends)), (len(nodes) + 1, [*position, 0][:3]))[0]

    def add(own, corners, number, partition, entity=None):
        kind, edges = TYPES[own, len(corners)]
        tags = [node(corner) for corner in corners]
        for a, b in digits(edges):
            tags += [node(*[corners[a]] * (order - k), *[corners[b]] * k) for k in range(1, order)]
        labels = [4, number, entity or number, 1, partition]
        records.append((partition, [kind if order == 2 else CUBIC[kind], *labels, *tags]))

    for box in itertools.product(*map(range, counts)):
        name = group(*box) if group else "fluid"
        groups += [name] * (name not in groups)
        partition = 1 + box[0] * partitions // counts[0]
        entity = 100 * (1 + groups.index(name)) + box[-1]  # Gmsh's volumes need not be regions.
        for cell in SHAPES[shapes if isinstance(shapes, str) else shapes(*box)]:
            corners = [tuple(np.add(box, corner)) for corner in digits(cell)]
            add(dimension, corners, 1 + groups.index(name), partition, entity)
            for face in digits(FACES[dimension, len(corners)]):
                if plate and plate([corners[k] for k in face]):
                    add(dimension - 1, [corners[k] for k in face], 20, partition)
                for side in sides_of([corners[k] for k in face]):
                    add(
                        dimension - 1, [corners[k] for k in face], 11 + sides.index(side), partition
                    )

    def section(name, lines):
        return "\n".join([f"${name}", str(len(lines)), *lines, f"$End{name}\n"])

    def link(axis):
        step = np.eye(dimension, dtype=int)[axis] * counts[axis]
        vertices = [next(iter(ends)) for ends in nodes if len(ends) == 1]
        pairs = [f"{node(tuple(v + step))} {node(v)}" for v in vertices if v[axis] == 0]
        return "\n".join(
            [f"{dimension - 1} {12 + 2 * axis} {11 + 2 * axis}", str(len(pairs)), *pairs]
        )

    names = [f'{dimension - 1} {11 + k} "{name}"' for k, name in enumerate(sides)]
    names += [f'{dimension} {1 + k} "{name}"' for k, name in enumerate(groups)]
    for part in range(1, partitions + 1):
        own = [record for partition, record in records if partition == part]
        target = path.with_stem(f"{path.stem}_{part}") if partitions > 1 else path
        target.write_text(
            "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
            + section("PhysicalNames", names)
            + section(
                "Nodes", [f"{tag} {x:.17g} {y:.17g} {z:.17g}" for tag, (x, y, z) in nodes.values()]
            )
            + section("Elements", [" ".join(map(str, [k + 1, *r])) for k, r in enumerate(own)])
            + section("Periodic", [link(axis) for axis in links])
        )
    return target
