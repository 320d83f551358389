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
