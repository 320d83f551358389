"""Writes Gmsh meshes of rectangular blocks, each with its own nodes."""

from itertools import product

import numpy as np

AROUND = {1: [0, 1], 2: [0, 1, 3, 2], 3: [0, 1, 3, 2, 4, 5, 7, 6]}
TYPES = {1: 1, 2: 3, 3: 5}


def cells_of(numbers, rng):
    """Each as an array of its corners' numbers, turned and mirrored at random."""
    for index in product(*(range(count - 1) for count in numbers.shape)):
        cell = numbers[tuple(slice(i, i + 2) for i in index)]
        flipped = np.flip(cell, np.flatnonzero(rng.integers(2, size=cell.ndim)))
        yield flipped.transpose(rng.permutation(cell.ndim))


def write_blocks(path, *blocks, move=lambda *point: point, **groups):
    """A block is its elements' edges along each axis, and is the group block1, block2 and so on.
    Each of `groups` tells its faces by their middles' coordinates, before those `move`."""
    dimension, rng = len(blocks[0]), np.random.default_rng(0)
    names = [f'{dimension - 1} {k} "{name}"' for k, name in enumerate(groups, 1)]
    points, records = [], []

    def add(corners, group):
        nodes = corners.ravel()[AROUND[corners.ndim]] + 1
        records.append(" ".join(map(str, [TYPES[corners.ndim], 2, group, group, *nodes])))

    for number, block in enumerate(blocks, 1):
        names.append(f'{dimension} {number} "block{number}"')
        shape = [len(edges) for edges in block]
        numbers = len(points) + np.arange(np.prod(shape)).reshape(shape)
        points += product(*block)
        for cell in cells_of(numbers, rng):
            add(cell, number)
            for axis, side in product(range(dimension), (0, 1)):
                face = cell.take(side, axis)
                middle = np.mean([points[k] for k in face.ravel()], axis=0)
                for group, has_face in enumerate(groups.values(), 1):
                    if has_face(*middle):
                        add(face, group)

    nodes = [" ".join(map(str, [*move(*point), 0][:3])) for point in points]
    text = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
    for section, lines in (("PhysicalNames", names), ("Nodes", nodes), ("Elements", records)):
        numbered = lines if lines is names else [f"{k} {line}" for k, line in enumerate(lines, 1)]
        text += "\n".join([f"${section}", str(len(lines)), *numbered, f"$End{section}\n"])
    path.write_text(text)
    return path
