"""Compute the answer to each shipped problem from its givens.

Where it is cheap, the route differs from the worked solution's (enumeration, coordinates,
calculus), so that a slip in a solution is not repeated here.
"""

from itertools import combinations, combinations_with_replacement, count, pairwise, permutations
from itertools import product as tuples
from math import factorial, gcd, lcm, prod
from statistics import median

import sympy as sp
from sympy import I, Matrix, Point, Polygon, Triangle, cos, pi, sin, sqrt, tan
from sympy import Rational as Q

x, y, z = sp.symbols("x y z", real=True)
p = sp.Symbol("p", positive=True)
w = sp.Symbol("w")


def only(values):
    (value,) = values
    return value


def root(expression):
    return only(sp.solve(expression))


def mean(values):
    values = list(values)
    return Q(sum(values), len(values))


def chance(outcomes, event):
    return mean(int(bool(event(outcome))) for outcome in outcomes)


def stationary_values(expression):
    variable = only(expression.free_symbols)
    return [expression.subs(variable, at) for at in sp.solve(expression.diff(variable))]


def on_circle(degrees, radius=1):
    return Point(radius * cos(sp.rad(degrees)), radius * sin(sp.rad(degrees)), evaluate=False)


def angle_at(vertex, first, second):
    u, v = Matrix(first) - Matrix(vertex), Matrix(second) - Matrix(vertex)
    return sp.deg(sp.acos(u.dot(v) / (u.norm() * v.norm())))


def repeat(function, value, times):
    for _ in range(times):
        value = function(value)
    return value


def well_depths():
    depths = [Q(depth) for depth in (31, 18, 44, 27, 18, 39, 23, 50)]
    return max(depths) - min(depths) - median(depths)


def bisector_intercept():
    at_axis = Point(0, y)
    return root(at_axis.distance((-5, 2)) ** 2 - at_axis.distance((11, 14)) ** 2)


def roof_tiles():
    row = sp.interpolate([(4, 29), (11, 50)], x)
    return sum(row.subs(x, n) for n in range(1, 19))


def geometric_series():
    ratio = root(56 * x**3 + Q(189, 8))
    return sp.summation(56 * ratio ** (w - 2), (w, 1, sp.oo))


def factorial_divisions():
    value, divisions = factorial(83), 0
    for divisor in (45, 3):
        while value % divisor == 0:
            value //= divisor
            divisions += 1
    return divisions


def serial_number():
    candidates = (int(f"58{a}31{b}") for a, b in tuples(range(10), repeat=2))
    return only(n for n in candidates if n % 72 == 0)


def cube_multiplier():
    multiplier = next(n for n in count(1) if sp.integer_nthroot(1176 * n, 3)[1])
    return sum(sp.divisors(multiplier))


def rooted_cuttings():
    return chance(tuples([1, 1, 1, 0], repeat=5), lambda rooted: sum(rooted) >= 4)


def drummer_seatings():
    # Pinning a non-drummer removes the rotations and stops the block from wrapping around.
    seats = ([order.index(drummer) for drummer in range(3)] for order in permutations(range(7)))
    return sum(max(taken) - min(taken) == 2 for taken in seats)


def binomial_constant():
    expansion = sp.expand((p * x**2 - 3 / x) ** 7)
    return root(expansion.coeff(x, 8) + expansion.coeff(x, 5))


def cracked_bowl():
    bowls = ["A"] * (70 * 4) + ["B"] * ((100 - 70) * 14)
    return chance(bowls, lambda kiln: kiln == "B")


def robot_routes():
    routes = combinations(range(7 + 5), 5)
    return sum(sum(move < 3 + 2 for move in ups) != 2 for ups in routes)


def isosceles_bisector():
    apex, left, right = (Point(0, 0), on_circle(0), on_circle(44))
    foot = Matrix(right) / (1 + (Matrix(left) - Matrix(right)).norm())
    return angle_at(Matrix(apex) + foot, left, right)


def polygon_diagonals():
    sides = root(180 * (x - 2) / x - 360 / x - 132)
    return sp.binomial(sides, 2) - sides


def cut_triangle():
    # Area ratios are affine invariants, so any triangle with these proportions will do.
    side = 6 + 15
    rest = Polygon((6, 0), (side, 0), (0, side), (0, 6))
    return 20 * rest.area / Triangle((0, 0), (6, 0), (0, 6)).area


def trapezoid_area():
    inset = Q(37 - 19, 2)
    height = root(inset**2 + p**2 - 41**2)
    return Polygon((0, 0), (37, 0), (inset + 19, height), (inset, height)).area


def inscribed_angle():
    arcs = [2, 5, 7, 4]
    e, f, g = (on_circle(Q(360 * sum(arcs[:n]), sum(arcs))) for n in range(3))
    return angle_at(f, e, g)


def circular_segment():
    return sp.integrate(2 * sqrt(18**2 - x**2), (x, 18 * cos(sp.rad(120) / 2), 18))


def bisector_length():
    e, f = Matrix([0, 0]), Matrix([32, 0])
    d = Matrix(only(sp.solve([x**2 + p**2 - 18**2, (x - 32) ** 2 + p**2 - 30**2], [x, p])))
    direction = (e - d).normalized() + (f - d).normalized()
    return (direction * d[1] / direction[1]).norm()


def case_surface():
    edges = (8, 9, root(8**2 + 9**2 + p**2 - 17**2))
    return sum(a * b for a, b in permutations(edges, 2))


def cubic_root_ratios():
    a, b, c = sp.Poly(2 * x**3 - 14 * x**2 + 9 * x + 6).nroots(n=40)
    return a / (b * c) + b / (a * c) + c / (a * b)


def planes_meeting_ellipsoid():
    objective, constraint = 2 * x + 12 * y + 9 * z, x**2 + 4 * y**2 + z**2 - 25
    gradient = [(objective - w * constraint).diff(v) for v in (x, y, z, w)]
    low, high = sorted(objective.subs(at) for at in sp.solve(gradient, dict=True))
    return sp.floor(high) - sp.ceiling(low) + 1


def functional_equation():
    at_x, at_mirror = sp.symbols("at_x at_mirror")
    equations = [3 * at_x + at_mirror - x**2 - w, 3 * at_mirror + at_x - (8 - x) ** 2 - w]
    f = sp.solve(equations, [at_x, at_mirror])[at_x]
    return f.subs({x: 1, w: root(f.subs(x, 4) - 5)})


def focal_circle_top():
    conic = 4 * x**2 + 13 * y**2 - 24 * x + 52 * y - 120
    center = sp.solve([conic.diff(x), conic.diff(y)])
    across = max(sp.solve(conic.subs(y, center[y]))) - center[x]
    up = max(sp.solve(conic.subs(x, center[x]))) - center[y]
    first, second = sp.Ellipse((center[x], center[y]), across, up).foci
    return first.midpoint(second).y + first.distance(second) / 2


def cubic_coefficients():
    value = sp.expand((w**3 + x * w**2 + y * w - 174).subs(w, 5 - 2 * I))
    return sum(sp.solve(value.as_real_imag()).values())


def floor_equation():
    # The equation makes 6x an integer.
    candidates = (Q(n, 6) for n in range(-200, 200))
    return sum(c for c in candidates if 4 * sp.floor(c) + 7 == 6 * c)


def trig_equation():
    equation = sp.expand_trig(cos(2 * x) + 9 * sin(x) + 4).subs(cos(x) ** 2, 1 - sin(x) ** 2)
    sines = [s for s in sp.solve(equation.subs(sin(x), y)) if abs(s) <= 1]
    return sum({angle % (2 * pi) for s in sines for angle in (sp.asin(s), pi - sp.asin(s))})


def vector_cosine():
    return Matrix([4, -1, 8]).normalized().dot(Matrix([6, 2, -3]).normalized())


def projection_component():
    projection = Matrix([x, 7, -1]).project(Matrix([2, -3, 5]))
    return sp.solve(list(projection - Matrix([-1, Q(3, 2), Q(-5, 2)])))[x]


def trig_maximum():
    # On the unit circle the function is a quadratic form, which peaks at its top eigenvalue.
    form = sp.hessian(14 * x**2 + 48 * x * y, (x, y)) / 2
    return max(form.eigenvals()) + 3


def polar_chord():
    # Taking y = tan(angle) makes r cos(angle) rational in y, so the equation is algebraic.
    first, second = sp.solve((14 - 6 * y) / (1 + y**2) - 10)
    return Point(10, 10 * first).distance(Point(10, 10 * second))


COMPUTATIONS = {
    "prealgebra-01": lambda: 47 - 4 * (11 - 6) + Q(54, 9),
    "prealgebra-02": lambda: 7 * 24 - 59 + 35,
    "prealgebra-03": lambda: Q(5, 12) + Q(7, 18) - Q(1, 4),
    "prealgebra-04": lambda: 640 * (1 - Q(15, 100)) + 28,
    "prealgebra-05": lambda: root(6 * (x - 4) + 5 - (2 * x + 33)),
    "prealgebra-06": lambda: 17 * root(2 * 17 + 2 * x - 52),
    "prealgebra-07": lambda: mean([38, 45, 29, 52, 41, 59]) - mean([38, 45, 29, 52, 41]),
    "prealgebra-08": lambda: (7 - 2) * root(7 * x + 4 * x + 2 * x - 585),
    "prealgebra-09": lambda: Q(12, 45) * (2 * 60 + 15),
    "prealgebra-10": lambda: sqrt(196) + 3**4 - (-2) ** 3,
    "prealgebra-11": lambda: (17 + Q(1, 2)) * (1 - Q(2, 7)) / Q(5, 8),
    "prealgebra-12": well_depths,
    "prealgebra-13": lambda: root(350 * (1 + x / 100) - 476),
    "prealgebra-14": lambda: sp.sympify("0.4[72]", rational=True),
    "prealgebra-15": lambda: 50 - 11 * Q("20.70") / 6,
    "algebra-01": lambda: (3 * x**2 - 7 * x + 4).subs(x, 5 * x - 11).subs(x, 3),
    "algebra-02": lambda: sp.solve([2 * x + 3 * y - 43, 5 * x + 2 * y - 80])[y],
    "algebra-03": lambda: max(sp.solve(3 * x**2 - 13 * x - 30)),
    "algebra-04": lambda: root(2 * p**2 - 6 * p - 11),
    "algebra-05": lambda: max(-3 * n**2 + 84 * n - 215 for n in range(100)),
    "algebra-06": bisector_intercept,
    "algebra-07": roof_tiles,
    "algebra-08": geometric_series,
    "algebra-09": lambda: root(
        sp.expand_log(sp.log(8 ** (x + 3) * 4 ** (x - 1) * 2 ** (7 - 2 * x) / 32**x))
    ),
    "algebra-10": lambda: sum(abs(4 * n - 9) <= 30 and 7 - 2 * n < 12 for n in range(-99, 99)),
    "algebra-11": lambda: root(sqrt(5 * x + 19) + 1 - x),
    "algebra-12": lambda: root(x / 21 + (x - 7) / 28 - 1),
    "algebra-13": lambda: 18 / (sqrt(13) - 2) - sqrt(52),
    "algebra-14": lambda: root((7 * x + 2) / (x - 6) - 18),
    "algebra-15": lambda: root(175 * (6 / p) ** 2 - 28),
    "number-theory-01": lambda: gcd(252, 198),
    "number-theory-02": lambda: next(n for n in count(1) if 28 * n % 42 == 28 * n % 60 == 0),
    "number-theory-03": lambda: 47 * 58 % 13,
    "number-theory-04": lambda: sum(d % 6 == 11880 // d % 5 == 0 for d in sp.divisors(11880)),
    "number-theory-05": lambda: (43**58 + 78**35) % 10,
    "number-theory-06": lambda: sum(sp.ntheory.digits(int("2536", 7), 9)[1:]),
    "number-theory-07": lambda: next(n for n in count(1) if (23 * n + 6) % 58 == 15),
    "number-theory-08": lambda: only(n for n in range(500) if (n % 5, n % 9, n % 11) == (2, 4, 7)),
    "number-theory-09": lambda: Q(3599, 5959),
    "number-theory-10": factorial_divisions,
    "number-theory-11": lambda: 6**443 % 23,
    "number-theory-12": serial_number,
    "number-theory-13": lambda: sum(
        m * n - 4 * m + 7 * n == 208 for m, n in tuples(range(1, 300), repeat=2)
    ),
    "number-theory-14": cube_multiplier,
    "number-theory-15": lambda: sum(gcd(n, 364) > 1 for n in range(1, 364)),
    "counting-and-probability-01": lambda: chance(
        "b" * 9 + "s" * 14 + "n" * 12, lambda washer: washer != "s"
    ),
    "counting-and-probability-02": lambda: sum(
        digits[0] != 0 for _, digits in tuples(range(7), permutations(range(10), 3))
    ),
    "counting-and-probability-03": lambda: len(
        list(tuples(combinations(range(9), 3), combinations(range(7), 2)))
    ),
    "counting-and-probability-04": lambda: len(
        {word for word in permutations("PARALLELS") if word[0] in "AEIOU"}
    ),
    "counting-and-probability-05": lambda: chance(combinations([1] * 3 + [0] * (11 - 3), 4), any),
    "counting-and-probability-06": lambda: sum(n % 6 > 0 and n % 14 > 0 for n in range(1, 451)),
    "counting-and-probability-07": lambda: sum(
        all(frames.count(hive) >= 2 for hive in range(4))
        for frames in combinations_with_replacement(range(4), 17)
    ),
    "counting-and-probability-08": rooted_cuttings,
    "counting-and-probability-09": lambda: mean([30] + [6] * 5 + [0] * (16 - 1 - 5)) - 5,
    "counting-and-probability-10": drummer_seatings,
    "counting-and-probability-11": binomial_constant,
    "counting-and-probability-12": cracked_bowl,
    "counting-and-probability-13": robot_routes,
    "counting-and-probability-14": lambda: (
        sp.integrate(9 - sp.Max(0, 6 - 2 * y), (y, 0, 4)) / (9 * 4)
    ),
    "counting-and-probability-15": lambda: sum(
        ("b", "b") not in pairwise(posts) for posts in tuples("wgb", repeat=6)
    ),
    "geometry-01": lambda: 12 * root(12**2 + p**2 - 37**2) / 2,
    "geometry-02": isosceles_bisector,
    "geometry-03": lambda: sp.integrate(2 * pi * (root(2 * pi * p - 26 * pi) + x), (x, 0, 3)),
    "geometry-04": polygon_diagonals,
    "geometry-05": cut_triangle,
    "geometry-06": lambda: Triangle(sss=(11, 25, 30)).inradius,
    "geometry-07": trapezoid_area,
    "geometry-08": lambda: root(pi * 4**2 * x - Q(4, 3) * pi * 6**3 - pi * 6**2 * 16 / 3),
    "geometry-09": lambda: root(p * (p + 40) - 21**2),
    "geometry-10": inscribed_angle,
    "geometry-11": lambda: abs(Polygon((-3, 1), (4, -2), (9, 5), (1, 8)).area),
    "geometry-12": circular_segment,
    "geometry-13": bisector_length,
    "geometry-14": case_surface,
    "geometry-15": lambda: sqrt((x**2 + y**2 - 2 * x + 10 * y - 55).subs({x: 13, y: 4})),
    "intermediate-algebra-01": lambda: sp.interpolate(
        [(at, {4: 17, -2: -13}[at]) for at in sp.solve(x**2 - 2 * x - 8)], x
    ).subs(x, 9),
    "intermediate-algebra-02": cubic_root_ratios,
    "intermediate-algebra-03": lambda: max(sp.solve(3 * x**3 - 10 * x**2 - 27 * x + 10)),
    "intermediate-algebra-04": lambda: only(
        stationary_values(((x**2 + 5 * x + 43) / (x - 2)).subs(x, 2 + p))
    ),
    "intermediate-algebra-05": planes_meeting_ellipsoid,
    "intermediate-algebra-06": lambda: sp.summation(1 / ((3 * w + 1) * (3 * w + 7)), (w, 1, sp.oo)),
    "intermediate-algebra-07": lambda: root(sp.log(x + 11, 6) + sp.log(x - 8, 6) - 3),
    "intermediate-algebra-08": lambda: abs(root((3 - 2 * I) * w - (23 + 2 * I)) + 3 + 11 * I),
    "intermediate-algebra-09": functional_equation,
    "intermediate-algebra-10": focal_circle_top,
    "intermediate-algebra-11": lambda: sum(
        (n**2 - 3 * n - 40) / ((n - 2) * (n + 9)) <= 0 for n in range(-99, 99) if n not in (2, -9)
    ),
    "intermediate-algebra-12": lambda: sum(sp.solve(9**x - 28 * 3 ** (x + 1) + 243)),
    "intermediate-algebra-13": cubic_coefficients,
    "intermediate-algebra-14": lambda: repeat(lambda a: (a - 1) / (a + 1), Q(6), 350 - 1),
    "intermediate-algebra-15": floor_equation,
    "precalculus-01": lambda: sin(2 * (pi - sp.asin(Q(20, 29)))),
    "precalculus-02": lambda: 6 * cos(17 * pi / 3) + 10 * sin(-5 * pi / 6) + tan(13 * pi / 4),
    "precalculus-03": lambda: tan(sp.atan(Q(2, 9)) + sp.asin(Q(8, 17))),
    "precalculus-04": trig_equation,
    "precalculus-05": lambda: on_circle(0, 11).distance(on_circle(120, 24)),
    "precalculus-06": lambda: root(
        p * cos(sp.rad(75)) + p * sin(sp.rad(75)) / tan(sp.rad(60)) - 22
    ),
    "precalculus-07": vector_cosine,
    "precalculus-08": lambda: (
        4 * pi * sp.Plane((1, 0, 2), (4, 2, 2), (1, 1, 1)).distance(Point(7, -3, 5)) ** 2
    ),
    "precalculus-09": projection_component,
    "precalculus-10": lambda: root(Matrix([[2, x, 1], [3, -1, 4], [5, 2, 6]]).det()),
    "precalculus-11": lambda: sum(Matrix([[7, 3], [4, 2]]).solve(Matrix([[5, -1], [2, 6]]))),
    "precalculus-12": lambda: sp.im(sp.expand((-sqrt(3) + I) ** 11)),
    "precalculus-13": lambda: prod(3 + sp.exp(2 * pi * I * k / 5) for k in range(1, 5)),
    "precalculus-14": trig_maximum,
    "precalculus-15": polar_chord,
    "demo-01": lambda: 23 + 18,
    "demo-02": lambda: 92 - 37,
    "demo-03": lambda: 6 * 9,
    "demo-04": lambda: Q(52, 4),
    "demo-05": lambda: 3 * 5 + 8,
    "demo-06": lambda: 80 * Q(25, 100),
    "demo-07": lambda: 100 * Q(9, 20),
    "demo-08": lambda: root(3 * x + 4 - 25),
    "demo-09": lambda: root(x - 16 - 27),
    "demo-10": lambda: 2 * (9 + 5),
    "demo-11": lambda: 7 * 4,
    "demo-12": lambda: Q(10 * 7, 2),
    "demo-13": lambda: mean([11, 15, 19]),
    "demo-14": lambda: gcd(20, 35),
    "demo-15": lambda: lcm(4, 10),
    "demo-16": lambda: chance(range(10), lambda song: song < 3),
    "demo-17": lambda: Q(24, 4),
    "demo-18": lambda: root(p**2 - 81),
    "demo-19": lambda: median([6, 2, 9, 4, 7]),
    "demo-20": lambda: len(list(tuples(range(4), range(3)))),
}
