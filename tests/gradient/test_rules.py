"""Each op's gradient against finite differences, and by arithmetic where there is no derivative."""
import unittest

import numpy as np

from differences import GradientTest, program


def formula(shapes, result, body):
    """Loads %a, %b, ... from params, and stores %y."""
    params = {f"p{name}": shape for name, shape in zip("abc", shapes)}
    loads = "".join(f"%{name[1]} = load %{name};" for name in params)
    return program(params | {"out": result}, f"{loads}{body}; %done = store %out %y")


class Rules(GradientTest):
    def agrees(self, shapes, result, body, **options):
        with self.subTest(body):
            wrt = [f"p{name}" for name, shape in zip("abc", shapes) if not isinstance(shape, tuple)]
            return self.assert_agrees(formula(shapes, result, body), wrt, **options)

    def gives(self, body, inputs, d_out, *expected):
        with self.subTest(body):
            inputs = {f"p{name}": np.array(value, float) for name, value in zip("abc", inputs)}
            shapes = [list(value.shape) for value in inputs.values()]
            self.differentiate(formula(shapes, list(np.shape(d_out)), body), inputs)
            results = self.results("g.uir", inputs | {"d_out": np.array(d_out, float)})
            self.assertEqual([results[f"d_{name}"].tolist() for name in inputs], list(expected))

    def test_arithmetic(self):
        for op in "neg abs exp expm1 sin cos tanh erf floor ceil trunc round".split():
            self.agrees([[7]], [7], f"%y = {op} %a")
        for op in ("sqrt", "log", "log1p"):
            self.agrees([[7]], [7], f"%p = add %a 3; %y = {op} %p")
        self.agrees([[3, 1], [4]], [3, 4], "%p = add %a 3; %y = pow %p %b")
        self.agrees([[7]], [7], "%c = pow %a 3; %e = pow 2 %a; %y = add %c %e")
        for op in "add sub mul div min max atan2".split():
            self.agrees([[3, 1, 4], [5, 1]], [3, 5, 4], f"%y = {op} %a %b")
            self.agrees([[4]], [4],
                        f"%l = {op} %a 0.5; %r = {op} 0.25 %a; %s = {op} %a %a; %y = fma %l %r %s")
        for op in ("fma", "clamp"):
            self.agrees([[6, 5], [5], [6, 1]], [6, 5], f"%y = {op} %a %b %c")
        self.agrees([[6, 5], [5], []], [6, 5], "%t = cmplt %a %b; %y = where %t %b %c")
        self.agrees([[4]], [4], "%y = bitcast %a dtype=f64")
        self.agrees([[4]], [4], "%i = cast %a dtype=i32; %f = cast %i dtype=f64; %y = mul %f %a")
        self.agrees([[4]], [3, 4], "%y = neg %a")

    def test_casts_between_floats(self):
        self.gives("%n = cast %a dtype=f32; %s = mul %n %n; %y = cast %s dtype=f64",
                   [[1.5, -3]], [1, 2], [3, -12])

    def test_rearrangements(self):
        self.agrees([[2, 6]], [3, 4], "%y = reshape %a shape=[3, 4]")
        self.agrees([[2, 3, 4]], [4, 2, 3], "%y = permute %a axes=[-1, 0, 1]")
        self.agrees([[2, 3, 4]], [2, 3, 4], "%y = flip %a axes=[0, -1]")
        self.agrees([[3, 1]], [2, 3, 4], "%y = expand %a shape=[2, 3, 4]")
        self.agrees([[2, 3], [2, 1]], [2, 7], "%y = concat %a %b %a axis=-1")
        self.agrees([[4, 5, 6]], [2, 3], "%y = shrink %a 1 2 3 shape=[2, 3]")
        self.agrees([[9]], [2, 3], "%y = shrink %a 2 shape=[2, 3]")
        self.agrees([[4, 5], ("u8", [])], [2], "%i = min %b 3; %y = shrink %a %i %i shape=[2]",
                    given={"pb": 2})

    def test_pads(self):
        for mode in ("constant value=2.5", "edge", "reflect", "wrap"):
            for n, before, after in ((4, 2, 1), (3, 0, 7), (1, 2, 3), (2, 5, 0), (3, 9, 8)):
                gradient = self.agrees([[n, 3]], [n + before + after, 6],
                                       f"%y = pad %a before=[{before}, 1] after=[{after}, 2] mode={mode}")
                self.assertNotIn("scatter", gradient)

    def test_windows(self):
        for taps, stride, dilation in ((3, 1, 1), (2, 2, 1), (3, 2, 1), (2, 4, 1), (3, 1, 2), (3, 2, 3),
                                       (3, 2, 2), (1, 3, 1), (11, 1, 1)):
            count = (11 - (taps - 1) * dilation - 1) // stride + 1
            gradient = self.agrees([[2, 11, 4]], [2, count, 3, taps, 2], f"""
                %y = window %a shape=[{taps}, 2] stride=[{stride}, 1] dilation=[{dilation}, 1]""")
            self.assertNotIn("scatter", gradient)

    def test_gather_and_scatter(self):
        index = ("u8", [5, 2])
        self.agrees([[3, 4], index], [5, 2], "%i = mod %b 3; %j = const [3, 0]; %y = gather %a %i %j")
        self.agrees([[3, 4], index], [5, 2], "%i = mod %b 3; %y = gather %a %i 2")
        self.agrees([[3, 4, 2], index], [3, 5, 2, 2], "%i = mod %b 4; %y = gather %a %i axis=1")
        self.agrees([[3, 4]], [3], "%y = gather %a 2 axis=-1")
        for op in "add mul min max".split():
            for shape in ([5, 2], [5, 1]):
                self.agrees([shape, index], [3, 2], f"""%i = mod %b 3; %j = iota shape=[2] axis=0
                    %s = scatter %i %j %a shape=[3, 2] op={op}; %y = clamp %s -50 50""")

    def test_reduce_and_scan(self):
        for op in "add mul min max".split():
            self.agrees([[3, 4, 2]], [4], f"%y = reduce %a op={op} axes=[2, 0]")
            self.agrees([[3, 4, 2]], [3, 1, 2], f"%y = reduce %a op={op} axes=[-2] keep=true")
            self.agrees([[3, 2]], [], f"%y = reduce %a op={op} axes=[0, 1]")
            self.agrees([[3, 2]], [3, 2], f"%y = reduce %a op={op} axes=[]")
            for shape, axis in (([6], 0), ([2, 5, 3], 1), ([3, 1], -1)):
                self.agrees([shape], shape, f"%y = scan %a op={op} axis={axis}")

    def test_products_with_zeros(self):
        rows = {"pa": [[2, 3, 5, 7], [2, 0, 5, 7], [0, 3, 0, 7], [2, 3, 5, 0]]}
        self.agrees([[4, 4]], [4], "%y = reduce %a op=mul axes=[1]", given=rows)
        self.agrees([[4, 4]], [4, 4], "%y = scan %a op=mul axis=1", given=rows)
        self.agrees([[4, 4]], [4], "%i = iota shape=[4, 1] axis=0; %y = scatter %i %a shape=[4] op=mul",
                    given=rows)

    def test_a_tie_is_shared_evenly(self):
        self.gives("%y = max %a %b", [[1, 2, 3], [2, 2, 2]], [1, 1, 1], [0, 0.5, 1], [1, 0.5, 0])
        self.gives("%y = min %a %b", [[1, 2, 3], [2, 2, 2]], [1, 1, 1], [1, 0.5, 0], [0, 0.5, 1])
        self.gives("%y = max %a %b", [[0.0, np.nan, 1], [-0.0, np.nan, np.nan]],
                   [1, 1, 1], [0.5, 1, 0], [0.5, 0, 1])
        self.gives("%y = clamp %a %b %c", [[0, 1, 3, 4], 1, 3], [1, 2, 4, 8], [0, 2, 4, 0], 1, 8)
        self.gives("%y = reduce %a op=max axes=[1, 0]", [[[1, 5], [5, 5]]], 3, [[0, 1], [1, 1]])
        self.gives("%y = scan %a op=min axis=0", [[3, 3, 1, 2, 1]], [1, 2, 4, 8, 16], [2, 1, 20, 0, 8])
        self.gives("%i = const [1, 0, 1, 0]; %y = scatter %i %a shape=[2] op=max", [[4, 4, 4, 4]], [1, 2],
                   [1, 0.5, 1, 0.5])

    def everywhere(self, text, wrt, inputs, expected):
        """In f32, on each back end."""
        self.differentiate(program({name: ("f32", list(np.shape(inputs[name if name != "y" else "d_y"])))
                                    for name in [*inputs, "y"] if name != "d_y"}, text), [wrt])
        for flags in (["--backend", "oracle"], ["--backend", "c"], ["-O"], ["--backend", "cuda-sim", "-O"]):
            with self.subTest(flags=flags):
                results = self.results("g.uir", {name: np.float32(x) for name, x in inputs.items()}, flags)
                np.testing.assert_array_equal(results[f"d_{wrt}"], np.float32(expected))

    def test_the_logistic_loss_has_its_slope_at_zero(self):
        self.everywhere("""%logit = load %x; %label = load %t; %positive = max %logit 0.0; %size = abs %logit
            %down = neg %size; %small = exp %down; %near_one = add %small 1.0; %rest = log %near_one
            %matched = mul %logit %label; %linear = sub %positive %matched; %loss = add %linear %rest
            %done = store %y %loss""", "x", {"x": [0, 0], "t": [0, 1], "d_y": [1, 1]}, [0.5, -0.5])

    def test_a_scattered_product_that_underflows(self):
        self.everywhere("""%factors = load %x; %bin = const [0, 0]
            %product = scatter %bin %factors shape=[1] op=mul; %done = store %y %product""",
                        "x", {"x": [1e-30, 1e-20], "d_y": [1]}, [1e-20, 1e-30])

    def test_a_masked_row_that_the_result_leaves_out(self):
        self.everywhere("""%mask = const [[0, 0], [-inf, -inf]] dtype=f32
            %scores = load %q; %values = load %v
            %masked = add %scores %mask; %peak = reduce %masked op=max axes=[1] keep=true
            %shifted = sub %masked %peak; %grown = exp %shifted
            %total = reduce %grown op=add axes=[1] keep=true
            %weights = div %grown %total; %terms = mul %weights %values; %rows = reduce %terms op=add axes=[1]
            %first = shrink %rows 0 shape=[]; %done = store %y %first""",
                        "v", {"q": np.zeros([2, 2]), "v": [1, 3], "d_y": 1}, [0.5, 0.5])

    def test_a_dropped_row_of_a_large_matrix_product(self):
        """Sums of this size are first tried without a test of each term."""
        left = np.ones([32, 32, 1])
        for last_row in (1, np.inf):
            left[-1] = last_row
            self.everywhere("""%l = load %a; %r = load %b; %terms = mul %l %r
                %all = reduce %terms op=add axes=[1]
                %kept = shrink %all 0 0 shape=[31, 32]; %done = store %y %kept""",
                            "b", {"a": left, "b": np.ones([32, 32]), "d_y": np.ones([31, 32])},
                            np.full([32, 32], 31))

    def test_whichever_op_drops_an_element_it_contributes_nothing(self):
        for drop in ("%y = shrink %p 1 shape=[1]", "%i = const [1]; %y = gather %p %i",
                     "%f = flip %p axes=[0]; %w = window %f shape=[1] stride=[2]; %y = reshape %w shape=[1]"):
            self.gives(f"%p = mul %a %b; {drop}", [[np.inf, 3], [np.nan, 2]], [1], [0, 2], [0, 3])
        for op in ("sin %a", "cos %a", "mul %a %a", "reduce %a op=mul axes=[0] keep=true"):
            self.gives(f"%y = {op}", [[np.inf]], [0], [0])

    def test_kinks_and_steps(self):
        self.gives("%y = abs %a", [[-2, 0, 2]], [1, 1, 1], [-1, 0, 1])
        self.gives("%y = floor %a", [[1, 1.5]], [1, 1], [0, 0])
        self.gives("%y = ceil %a", [[1, 1.5]], [1, 1], [0, 0])
        self.gives("%y = sqrt %a", [[0, 0, 4]], [1, 0, 1], [np.inf, 0, 0.25])

    def test_powers_of_zero_and_to_zero(self):
        """0 to a positive power, and anything to the power 0, are constants."""
        self.gives("%y = pow %a %b", [[0, 0, 0, 1], [2, 1, 0, 0]], [1, 1, 1, 1], [0, 1, 0, 0], [0, 0, 0, 0])

    def test_slopes_far_out(self):
        for op in ("tanh", "erf"):
            self.gives(f"%y = {op} %a", [[-np.inf, -1e300, 1e300, np.inf]], [1, 1, 1, 1], [0, 0, 0, 0])
        self.gives("%y = expm1 %a", [[-np.inf, 0]], [1, 1], [0, 1])
        self.gives("%y = log1p %a", [[-1, 0, np.inf]], [1, 1, 1], [np.inf, 1, 0])

    def test_detach_passes_a_value_and_no_gradient(self):
        self.gives("%y = detach %a", [[3, -2]], [1, 1], [0, 0])
        self.gives("%d = detach %a; %y = mul %d %a", [[3, -2]], [1, 2], [3, -4])

    def test_what_a_where_discards_has_no_effect(self):
        self.gives("%t = cmplt 0 %a; %l = log %a; %p = mul %a %l; %y = where %t %p 0",
                   [[-1, 0, 1]], [1, 1, 1], [0, 0, 1])
        self.gives("%t = cmpeq %a %a; %p = mul %a %b; %y = where %t %p 0",
                   [[np.nan, 3], 2], [1, 1], [0, 2], 3)


if __name__ == "__main__":
    unittest.main()
