"""Small cases that several test files share.

Kernels are compiled for each dimension and order, so they keep to order 6 in 2D and 4 in 3D.
"""

# Plane Poiseuille flow from an inlet to an outlet. Its polynomials are exact in the elements.
CHANNEL = """
solver = "incompressible"
[define]
nu = 0.5
profile = ["1 - y^2", 0]
[mesh]
min = [0, -1]
max = [3, 1]
elements = [3, 2]
order = 6
[fluid]
viscosity = "nu"
[boundary]
xmin = { type = "velocity", u = "profile" }
xmax = { type = "outflow" }
default = { type = "wall" }
[time]
end = 10
step = 0.02
[linear]
tolerance = 1e-12
[exact]
u = "profile"
p = "2 * nu * (3 - x)"
"""

# The same between periodic ends.
DRIVEN_CHANNEL = """
solver = "incompressible"
[mesh]
min = [0, -1]
max = [2, 1]
elements = [2, 2]
periodic = ["x"]
order = 6
[fluid]
viscosity = 1
force = [2, 0]
[boundary.default]
type = "wall"
[time]
end = 10
step = 0.025
[linear]
tolerance = 1e-12
[monitors]
drag = "force('ymin').x + force('ymax').x"
[exact]
u = ["1 - y^2", 0]
p = 0
"""

# Unsteady flows on curved elements, with every kind of boundary. They have no exact solution, and
# serve to compare runs that must agree.
BENT_2D = """
solver = "incompressible"
[define]
L = 1  # The units of length and of time.
T = 1
inflow = ["L / T * (1 - (y / L)^2) * (1 + 0.3 * sin(5 * t / T))", 0]
[mesh]
min = [0, 0]
max = ["2 * L", "L"]
elements = [3, 2]
order = 6
map = ["x", "y * (1 - 0.2 * sin(pi * x / (2 * L))^2)"]
[fluid]
viscosity = "0.05 * L^2 / T"
[initial]
u = "inflow"
[boundary]
xmin = { type = "velocity", u = "inflow" }
xmax = { type = "outflow" }
ymin = { type = "symmetry" }
ymax = { type = "wall" }
[time]
steps = 10
step = "0.005 * T"
[linear]
tolerance = 1e-13
[monitors]
energy = "mean(dot(u, u)) * T^2 / L^2"
drag = "force('ymax').x * T^2 / L^3"
probe = "at(p, [0.7 * L, 0.3 * L]) * T^2 / L^2"
"""

BENT_3D = """
solver = "incompressible"
[define]
inflow = ["1 - y^2", 0, "0.2 * (1 - y^2) * cos(2 * pi * z + t)"]
[mesh]
min = [0, 0, 0]
max = [2, 1, 1]
elements = [3, 2, 2]
order = 4
periodic = ["z"]
map = ["x", "y * (1 - 0.2 * sin(pi * x / 2)^2)", "z"]
[fluid]
viscosity = 0.05
[initial]
u = "inflow"
[boundary]
xmin = { type = "velocity", u = "inflow" }
xmax = { type = "outflow" }
ymin = { type = "symmetry" }
ymax = { type = "wall" }
[time]
steps = 10
step = 0.005
[linear]
tolerance = 1e-13
[monitors]
energy = "mean(dot(u, u))"
drag = "force('ymax').x"
probe = "at(p, [0.7, 0.3, 0.4])"
"""
