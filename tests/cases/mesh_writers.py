"""Writes small Exodus II and CGNS files from their specifications, without their libraries."""

import h5py
import numpy as np
from scipy.io import netcdf_file

CUBE = np.array([(x, y, z) for z in (0, 1) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]], float)


def write_exodus(path, points, blocks, side_sets=(), node_sets=()):
    """Blocks are (id, name, topology, rows), side sets (id, name, [(element, side)]), and node sets
    (id, name, nodes)."""
    with netcdf_file(path, "w", version=2) as file:

        def add(name, values, kind="i", **dimensions):
            for dimension, length in dimensions.items():
                if dimension not in file.dimensions:
                    file.createDimension(dimension, length)
            variable = file.createVariable(name, kind, tuple(dimensions))
            variable[:] = values
            return variable

        def add_list(prefix, dimension, entries):
            if entries:
                count = {dimension: len(entries)}
                add(f"{prefix}_prop1", [entry[0] for entry in entries], **count).name = "ID"
                add(f"{prefix}_status", 1, **count)
                names = np.array([entry[1] for entry in entries], "S33").view("S1").reshape(-1, 33)
                add(f"{prefix}_names", names, "c", **count, len_name=33)

        file.title = "test"
        file.version = file.api_version = np.float32(6.02)
        file.floating_point_word_size = np.int32(8)
        file.file_size = np.int32(1)
        file.createDimension("time_step", None)
        file.createDimension("len_string", 33)
        file.createDimension("num_dim", len(points[0]))
        file.createDimension("num_elem", sum(len(block[3]) for block in blocks))
        # SciPy puts the longest variable first, where Exodus II 6.02 would not find coordinates.
        add("padding", b" ", "c", len_padding=len(points) + 1)
        for axis, values in enumerate(np.transpose(points)):
            add(f"coord{'xyz'[axis]}", values, "d", num_nodes=len(points))
        add_list("eb", "num_el_blk", blocks)
        add_list("ss", "num_side_sets", side_sets)
        add_list("ns", "num_node_sets", node_sets)
        for k, (_, _, topology, rows) in enumerate(blocks, 1):
            shape = {f"num_el_in_blk{k}": len(rows), f"num_nod_per_el{k}": len(rows[0])}
            add(f"connect{k}", rows, **shape).elem_type = topology
        for k, (_, _, sides) in enumerate(side_sets, 1):
            for name, values in zip(["elem", "side"], np.transpose(sides), strict=True):
                add(f"{name}_ss{k}", values, **{f"num_side_ss{k}": len(sides)})
        for k, (_, _, nodes) in enumerate(node_sets, 1):
            add(f"node_ns{k}", nodes, **{f"num_nod_ns{k}": len(nodes)})
    return path


def node(name, label, value=None, *children):
    return name, label, value, children


def write_cgns(path, dimension, *children, version=4.4):
    def describe(group, name, label, kind):
        for key, text, size in [("name", name, 33), ("label", label, 33), ("type", kind, 3)]:
            group.attrs.create(key, np.array(text, f"S{size}"))

    def add(parent, name, label, value, children):
        group = parent.create_group(name, track_order=True)
        kind = "MT"
        if value is not None:
            data = (
                np.frombuffer(value.encode(), "i1") if isinstance(value, str) else np.array(value)
            )
            kind = {"i1": "C1", "i4": "I4", "i8": "I8", "f4": "R4", "f8": "R8"}[data.dtype.str[1:]]
            group[" data"] = data
        describe(group, name, label, kind)
        for child in children:
            add(group, *child)

    with h5py.File(path, "w", track_order=True) as file:
        describe(file, "HDF5 MotherNode", "Root Node of HDF5 File", "MT")
        file[" format"] = np.frombuffer(b"IEEE_LITTLE_32\0", "i1")
        add(file, "CGNSLibraryVersion", "CGNSLibraryVersion_t", np.float32([version]), [])
        add(file, "Base", "CGNSBase_t", np.int32([dimension, dimension]), children)
    return path


def zone(name, points, *children):
    """A structured one has its points in an array of [k, j, i, axis]."""
    points = np.array(points, float)
    extent = points.shape[-2::-1]
    kind = "Unstructured" if points.ndim == 2 else "Structured"
    axes = [
        node(f"Coordinate{'XYZ'[k]}", "DataArray_t", points[..., k])
        for k in range(points.shape[-1])
    ]
    size = np.int32([extent, np.subtract(extent, 1), np.zeros_like(extent)])
    grid = node("GridCoordinates", "GridCoordinates_t", None, *axes)
    return node(name, "Zone_t", size, node("ZoneType", "ZoneType_t", kind), grid, *children)


def section(name, kind, first, last, numbers):
    return node(
        name,
        "Elements_t",
        np.int32([kind, 0]),
        node("ElementRange", "IndexRange_t", [first, last]),
        node("ElementConnectivity", "DataArray_t", np.ravel(numbers)),
    )


def indices(name, values):
    label = "IndexRange_t" if "Range" in name else "IndexArray_t"
    return node(name, label, np.int32(values).reshape(len(values), -1))


def condition(name, points, location="Vertex", family=None):
    families = [node("FamilyName", "FamilyName_t", family)] if family else []
    where = node("GridLocation", "GridLocation_t", location)
    return node(name, "BC_t", "UserDefined", points, where, *families)


def conditions(*each):
    return node("ZoneBC", "ZoneBC_t", None, *each)


def periodic(donor, points, donor_points, translation, angles=(0, 0, 0)):
    vectors = {"RotationAngle": angles, "Translation": translation}
    arrays = [node(name, "DataArray_t", np.float32(value)) for name, value in vectors.items()]
    how = node("Periodic", "Periodic_t", None, *arrays)
    how = node("GridConnectivityProperty", "GridConnectivityProperty_t", None, how)
    join = node("join", "GridConnectivity1to1_t", donor, points, donor_points, how)
    return node("ZoneGridConnectivity", "ZoneGridConnectivity_t", None, join)
