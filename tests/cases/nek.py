"""Writes and reads the files of Neko and Nek5000, independently of weft."""

import struct

import numpy as np

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def square(x, y):
    return CORNERS + np.array([x, y], dtype=float)


def write_re2(path, elements, *blocks, curves=(), version=2, endian="<", fluid=None):
    """Curves and conditions are (element, side, parameters, code), and count from 1."""
    real, whole = ("f", "i") if version == 1 else ("d", "d")
    count, dimension = len(elements), len(elements[0][0])
    width = 16 if version == 4 else 9
    header = f"#v00{version}{count:{width}}{dimension:3}{fluid or count:{width}}"
    header += f"{len(blocks):4}" if version == 4 else " hdr"
    data = header.ljust(80).encode() + struct.pack(endian + "f", 6.54321)
    for corners in elements:
        coordinates = np.transpose(corners).ravel()
        data += struct.pack(f"{endian}{whole}{len(coordinates)}{real}", 0, *coordinates)
    for records in (curves, *blocks):
        data += struct.pack(endian + whole, len(records))
        for element, side, parameters, code in records:
            padded = [*parameters, 0, 0, 0, 0, 0][:5]
            data += struct.pack(f"{endian}2{whole}5{real}", element, side, *padded)
            data += code.ljust(struct.calcsize(real)).encode()
    path.write_bytes(data)
    return path


def shuffle_nmsh(source, target):
    """Stores the elements in another order under their own numbers, as load balancing does.
    Gives the old position of each."""
    data = source.read_bytes()
    count, dimension = struct.unpack_from("<2i", data)
    size = 4 + 28 * 2**dimension
    records = np.frombuffer(data, np.uint8, count * size, 8).reshape(count, size)
    order = np.random.default_rng(2).permutation(count)
    target.write_bytes(data[:8] + records[order].tobytes() + data[8 + count * size :])
    return order


def write_flat_checkpoint(path, time, u, v, scalar):
    """Neko's, for a 2D mesh, which it solves in one layer. Each field is by element and node."""
    count, side = len(u), round(u.shape[1] ** 0.5)
    blocks = (np.tile(block, side).astype("<f8") for block in (u, v, 0 * u, 0 * u, scalar))
    header = struct.pack("<4id", count, 3, side, 2, time)
    path.write_bytes(header + b"".join(block.tobytes() for block in blocks))


class FieldFile:
    """`blocks` has X, U, P, T, S01 and so on, each by element, component and node."""

    def __init__(self, path):
        data = path.read_bytes()
        words = data[:132].split()
        assert words[0] == b"#std"
        assert struct.unpack_from("<f", data, 132)[0] == np.float32(6.54321)
        self.word, self.side, _, depth, count = map(int, words[1:6])
        self.time, code = float(words[7]), words[11].decode()
        self.dimension = 2 if depth == 1 else 3
        self.numbers = np.frombuffer(data, "<i4", count, 136)
        letters, _, more = code.partition("S")
        place, self.blocks = 136 + 4 * count, {}
        for name in [*letters, *(f"S{k + 1:02}" for k in range(int(more or 0)))]:
            shape = count, self.dimension if name in "XU" else 1, self.side**self.dimension
            block = np.frombuffer(data, f"<f{self.word}", np.prod(shape), place)
            self.blocks[name] = block.reshape(shape)
            place += block.nbytes
        self.trailer = np.frombuffer(data, "<f4", offset=place)

    def write(self, path, blocks):
        """With other blocks, which are in the order of the format."""
        count, depth = len(self.numbers), self.side if self.dimension == 3 else 1
        more = sum(name.startswith("S") for name in blocks)
        code = "".join(name for name in blocks if len(name) == 1) + (f"S{more:02}" if more else "")
        header = f"#std 8 {self.side} {self.side} {depth} {count} {count} 0.0 0 1 1 {code}"
        data = header.ljust(132).encode() + struct.pack("<f", 6.54321) + self.numbers.tobytes()
        path.write_bytes(data + b"".join(b.astype("<f8").tobytes() for b in blocks.values()))

    def write_in_parts(self, folder, parts, word, endian):
        """Shuffled, as Nek5000 leaves its elements."""
        total, depth = len(self.numbers), self.side if self.dimension == 3 else 1
        order = np.random.default_rng(1).permutation(total)
        for part, own in enumerate(np.array_split(order, parts)):
            header = (
                f"#std {word} {self.side:2} {self.side:2} {depth:2} {len(own):10} {total:10}"
                f"  .3000000000000E+01 {7:9} {part:6} {parts:6} {''.join(self.blocks):10} 1.0E+00 F"
            )
            data = header.ljust(132).encode() + struct.pack(endian + "f", 6.54321)
            data += self.numbers[own].astype(endian + "i4").tobytes()
            for block in self.blocks.values():
                data += block[own].astype(f"{endian}f{word}").tobytes()
            (folder / f"nek{part}.f00001").write_bytes(data)
        return folder / "nek0.f00001"

    def write_as_checkpoint(self, path, time):
        """Neko's, with two earlier velocities and a scalar."""
        velocity = [self.blocks["U"][:, axis] for axis in range(3)]
        earlier = [0 * velocity[0]] * 6
        blocks = [*velocity, self.blocks["P"], *earlier, self.blocks["T"]]
        header = struct.pack("<4id", len(self.numbers), 3, self.side, 3, time)
        path.write_bytes(header + b"".join(block.astype("<f8").tobytes() for block in blocks))
        return path


def rea_columns(count):
    """The formats of a curve's and of a condition's whole numbers, and the width of a real."""
    if count < 1000:
        return "{side:3}{element:3}", "{element:3}{side:3}", 14
    if count < 1_000_000:
        return (
            "{side:2}{element:6}",
            "{element:5}{side:1}" if count < 100_000 else "{element:6}",
            14,
        )
    return "{side:2}{element:12}", "{element:12}", 18


def write_rea(path, elements, *blocks, curves=(), fluid=None, parameters=(), on="", restart=()):
    """As write_re2. A block may be None. `on` names the switches that are on."""
    count, dimension = len(elements), len(elements[0][0])
    curve_format, face_format, width = rea_columns(count)

    def reals(numbers):  # They fill their columns, so a minus sign touches the number before.
        return "".join(f"{x:{width}.{width - 7}E}" for x in [*numbers, 0, 0, 0, 0, 0][:5])

    given = dict(parameters)
    lines = [" ****** PARAMETERS *****", " 2.6 NEKTON VERSION", f" {dimension} DIMENSIONAL RUN"]
    lines += [" 103 PARAMETERS FOLLOW" if max(given, default=0) > 27 else " 27 PARAMETERS FOLLOW"]
    lines += [f" {given.get(k + 1, 0)} p{k + 1}" for k in range(int(lines[-1].split()[0]))]
    lines += [
        " 4 Lines of passive scalar data",
        " -4 1 1 1 1",
        " 1 1 1 1",
        " 2 1 1 1 1",
        " 1 1 1 1",
    ]
    switches = [
        "T, 3*T IFNAV & IFADVC",
        "2*F .true. T T IFTMSH",
        *(f"T {name}" for name in on.split()),
    ]
    lines += [f" {len(switches)} LOGICAL SWITCHES FOLLOW", *switches]
    lines += [" 2.0 3.0 -1.0 -4.0 XFAC,YFAC,XZERO,YZERO", " **MESH DATA**"]
    lines += [f" {count} {dimension} {fluid or count} NEL,NDIM,NELV"]
    for number, corners in enumerate(elements):
        lines.append(f"  ELEMENT {number + 1} [    1a]  GROUP 0")
        for four in np.reshape(corners, (-1, 4, dimension)):
            lines += [" ".join(f"{x:.15E}".replace("E", "D") for x in row) for row in four.T]
    lines += [" ***** CURVED SIDE DATA *****", f" {len(curves)} Curved sides follow"]
    for element, side, numbers, code in curves:
        lines.append(f"{curve_format.format(element=element, side=side)}{reals(numbers)} {code}")
    lines.append(" ***** BOUNDARY CONDITIONS *****")
    for field, block in enumerate(blocks):
        title = ["FLUID", "THERMAL", "PASSIVE SCALAR"][min(field, 2)]
        lines.append(f" ***** {'NO ' * (block is None)}{title} BOUNDARY CONDITIONS *****")
        marked = {(element, side): rest for element, side, *rest in block or []}
        covered = 0 if block is None else count if field else fluid or count
        for element, side in np.ndindex(covered, 2 * dimension):
            numbers, code = marked.get((element + 1, side + 1), ([], "E"))
            place = face_format.format(element=element + 1, side=side + 1)
            lines.append(f" {code:3}{place}{reals(numbers)}")
    lines += [f" {len(restart)} PRESOLVE/RESTART OPTIONS *****", *restart]
    path.write_text("\n".join(lines) + "\n")
    return path


def strip(count, length=1.0, bottom=0.0, height=1.0):
    """A row of elements along x."""
    return [square(k, 0) * [length / count, height] + [0, bottom] for k in range(count)]


def sides(count, bottom, top, left=None, right=None, first=1):
    """The conditions of a strip, each a code or (parameters, code). Its ends may be periodic."""
    last = first + count - 1
    faces = [
        (k, side, code) for k in range(first, last + 1) for side, code in [(1, bottom), (3, top)]
    ]
    faces += [(first, 4, left or ([last, 2], "P")), (last, 2, right or ([first, 4], "P"))]
    return [(k, side, *(([], code) if isinstance(code, str) else code)) for k, side, code in faces]
