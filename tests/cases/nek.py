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
