"""uir.grad, and kernels inside PyTorch's autograd."""
import unittest

import numpy as np
import torch
from support import ROOT, assert_same, normal

import uir
import uir.torch

SCALE = """%n = size 2
%x = param slot=0 dtype=f64 shape=[%n]
%w = param slot=1 dtype=f64 shape=[]
%y = param slot=2 dtype=f64 shape=[%n]
%xs = load %x
%weight = load %w
%old = load %y
%squares = mul %xs %xs
%scaled = fma %weight %squares %old
%done = store %y %scaled
"""


def leaf(*shape, seed=0):
    return torch.tensor(normal(*shape, dtype=float, seed=seed), requires_grad=True)


class Grad(unittest.TestCase):
    def test_of_a_kernel(self):
        scale = uir.parse(SCALE)
        d_x, d_w = uir.grad(scale, ["x", "w"])(x=[1, 2, 3], w=10, d_y=[1, 1, 1])
        self.assertEqual((d_x.tolist(), d_w), ([20, 40, 60], 14))
        y, d_w = uir.grad(scale, 1, with_results=True)([1, 2], 10, d_y=[1, 0])
        self.assertEqual((y.tolist(), d_w), ([10, 40], 1))
        with self.assertRaisesRegex(uir.UsageError, "z"):
            uir.grad(scale, "z")

    def test_of_a_function_has_the_form_of_its_argument(self):
        def loss(layer, x, scale):
            return ((x @ layer["w"] + layer["b"]) ** 2).sum() * scale

        layer, x = {"w": normal(3, 2), "b": normal(2)}, normal(4, 3)
        y = x @ layer["w"] + layer["b"]
        value, (of_layer, of_scale) = uir.grad(loss, ["layer", "scale"], with_results=True)(layer, x, 0.5)
        assert_same(value, loss(layer, x, 0.5), 1e-5)
        assert_same(of_layer["w"], x.T @ y, 1e-5)
        assert_same(of_layer["b"], y.sum(0), 1e-5)
        assert_same(of_scale, np.float64((y**2).sum()), 1e-5)

    def test_free_sizes_stay_free_and_indices_checked(self):
        total = uir.jit(lambda table, ids: table[ids].sum(), free={"ids": {0: uir.Dim("n", max=9)}})
        gradient = uir.grad(total)
        for ids in ([1, 1, -1], [0]):
            counts = np.bincount(np.mod(ids, 3), minlength=3)
            assert_same(gradient(normal(3), np.array(ids)), np.float32(counts))
        with self.assertRaises(IndexError):
            gradient(normal(3), np.array([3]))

    def test_slopes_at_zeros_are_pytorchs(self):
        functions = [lambda x, lib=np: lib.fmod(x, 2.0).sum(), lambda x, lib=np: lib.remainder(x, 2.0).sum(),
                     lambda x, lib=np: lib.linalg.norm(x[:1]), lambda x, lib=np: lib.std(x[:2])]
        for number, function in enumerate(functions):
            x = torch.tensor([0.0, 0.0, 4.0, -2.0], requires_grad=True)
            function(x, torch).backward()
            with self.subTest(number):
                assert_same(uir.grad(uir.jit(function, backend="oracle"))(x.detach()), x.grad)

    def test_of_an_array_with_no_elements(self):
        loss = uir.jit(lambda x, y: x.sum() + y.sum(), backend="oracle")
        value, gradient = uir.grad(loss, with_results=True)(normal(0, 3), normal(1))
        assert_same(value, normal(1).sum())
        assert_same(gradient, normal(0, 3))

    def test_refusals(self):
        for message, function, wrt in (("one float scalar", lambda x, n: x, 0),
                                       ("n has no gradient", lambda x, n: x.sum(), 1),
                                       ("wrt names 'z'", lambda x, n: x.sum(), "z")):
            with self.assertRaisesRegex(uir.UsageError, message):
                uir.grad(function, wrt)(normal(3), np.arange(3))


class Autograd(unittest.TestCase):
    def test_a_kernel_passes_gradcheck_and_changes_no_argument(self):
        scale = uir.torch.function(uir.parse(SCALE))
        self.assertTrue(issubclass(scale, torch.autograd.Function))
        x, w, y = leaf(3), leaf(), leaf(3, seed=1)
        self.assertTrue(torch.autograd.gradcheck(scale.apply, (x, w, y)))
        self.assertTrue(torch.autograd.gradcheck(lambda x: scale.apply(w=2, x=x), (x,)))
        self.assertTrue(torch.equal(y, leaf(3, seed=1)))

    def test_a_function_with_nested_arguments_and_several_results(self):
        layer = uir.torch.function(lambda x, own, by: (uir.gelu(x @ own["w"]) * by, x.T[1:], x.argmax()))
        inputs = (leaf(3, 2), leaf(3, 4))
        self.assertTrue(torch.autograd.gradcheck(lambda x, w: layer.apply(x.T, {"w": w}, 0.5), inputs))

    def test_it_trains_inside_a_model_as_pytorchs_own_does(self):
        softmax = uir.torch.function(uir.load(ROOT / "examples/softmax.uir"))
        weights = []
        for function in (softmax.apply, lambda x: torch.softmax(x, -1)):
            torch.manual_seed(0)
            model, x = torch.nn.Linear(4, 3), torch.randn(5, 4)
            optimizer = torch.optim.SGD(model.parameters(), 0.5)
            for _ in range(5):
                optimizer.zero_grad()
                function(model(x))[:, 0].sum().backward()
                optimizer.step()
            weights.append(model.weight.detach())
        assert_same(*weights, 1e-5)

    def test_a_numpy_argument_may_change_before_the_backward_pass(self):
        x, weight = leaf(3), np.array(2.0)
        y = uir.torch.function(uir.parse(SCALE, backend="oracle")).apply(x, weight)
        weight[...] = 5
        y.sum().backward()
        assert_same(x.grad, torch.autograd.grad((2 * x * x).sum(), x)[0])

    def test_a_captured_tensor_that_requires_a_gradient_is_refused(self):
        weight = leaf(3)
        with self.assertRaisesRegex(uir.UsageError, "captured value requires a gradient"):
            uir.torch.function(lambda x: x * weight).apply(leaf(3))

    def test_an_input_that_was_changed_since_is_an_error(self):
        x = leaf(3) * 1
        y = uir.torch.function(uir.parse(SCALE)).apply(x, 2)
        x += 1
        with self.assertRaisesRegex(RuntimeError, "inplace"):
            y.sum().backward()


if __name__ == "__main__":
    unittest.main()
