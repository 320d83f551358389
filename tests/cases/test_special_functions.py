"""erfc, mod and the Bessel functions, and their derivatives, against SciPy."""

import numpy as np
import pytest
from pytest import approx
from scipy import special
from systems import WITH_FIELDS, fields, system

X = np.linspace(0.25, 25, 100)
ORDERS = (0, 1, -3, 12)
BESSEL = {
    "besselj": (special.jv, special.jvp),
    "bessely": (special.yv, special.yvp),
    "besseli": (special.iv, special.ivp),
    "besselk": (special.kv, special.kvp),
}


@pytest.mark.parametrize("device", ["cpu", pytest.param("emulated", marks=pytest.mark.slow)])
def test_values_and_slopes(weft, device):
    expected = {
        "erfc(x)": special.erfc(X),
        "ddx(erfc(x))": -2 / np.sqrt(np.pi) * np.exp(-(X**2)),
        "mod(-x, 0.7071)": np.mod(-X, 0.7071),
        "mod(3 * x, -2.1213)": np.mod(3 * X, -2.1213),
        "j0(x) + 2 * j1(-x)": special.j0(X) - 2 * special.j1(X),
        "y0(x) + 2 * y1(x)": special.y0(X) + 2 * special.y1(X),
    }
    for name, (value, slope) in BESSEL.items():
        expected |= {f"{name}({n}, x)": value(n, X) for n in ORDERS}
        expected[f"ddx({name}(0, x) + {name}(2, x))"] = slope(0, X) + slope(2, X)
    case = system(
        "dt(f) = 0",
        *(f"f{i} = {formula}" for i, formula in enumerate(expected)),
        grid={"min": [X[0]], "max": [X[-1]], "points": [len(X)]},
        time={"steps": 1, "step": 1, "scheme": "euler"},
        output=WITH_FIELDS,
    )
    found = fields(weft.run(case, device=device))
    for i, (formula, values) in enumerate(expected.items()):
        assert found[f"f{i}"] == approx(values, rel=1e-10, abs=0), formula
