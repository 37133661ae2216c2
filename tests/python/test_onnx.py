"""Whole models: free sizes, refusals, external weights, and `python -m uir.onnx`."""
import os
import re
import sys
import unittest
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx.backend.test
import onnxruntime
import torch
from onnx.reference import ReferenceEvaluator
from support import CommandTest, assert_same, normal

import uir.onnx


def parsed(graph, opset=18, functions="", **weights):
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": {opset}, "own": 1]> g {graph} {functions}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(array), name)
                                   for name, array in weights.items())
    return model


def exported(module, inputs, axes):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module.eval(), tuple(map(torch.from_numpy, inputs.values())), "model.onnx",
                          dynamo=False, input_names=list(inputs), dynamic_axes=axes, opset_version=17)
    return onnx.load("model.onnx")


class Decoder(torch.nn.Module):
    """A layer of attention with a cache, with the shape arithmetic that exporters write."""

    def __init__(self):
        super().__init__()
        self.words, self.places = torch.nn.Embedding(11, 8), torch.nn.Embedding(40, 8)
        self.mix, self.norm = torch.nn.Linear(8, 16), torch.nn.LayerNorm(8)
        self.register_buffer("causal", torch.ones(40, 40).tril().bool())

    def forward(self, ids, past, mask):
        (batch, count), known = ids.shape, past.shape[2]
        x = self.words(ids) + self.places(torch.arange(known, known + count))
        query, key = (each.view(batch, count, 2, -1).transpose(1, 2) for each in self.mix(x).split(8, -1))
        keys = torch.cat([past, key], 2)
        seen = self.causal[known:known + count, :known + count] & (mask[:, None, None, :] > 0)
        shares = torch.where(seen, query @ keys.transpose(2, 3) / query.shape[-1] ** 0.5, -1e9).softmax(-1)
        return self.norm((shares @ keys).transpose(1, 2).reshape(batch, count, -1)), keys


def decoder_inputs(batch, count, known):
    return {"ids": np.arange(batch * count).reshape(batch, count) % 11, "past": normal(batch, 2, known, 4),
            "mask": np.ones((batch, known + count), np.int64)}


DECODER_AXES = {"ids": {0: "batch", 1: "count"}, "past": {0: "batch", 2: "known"},
                "mask": {0: "batch", 1: "total"}}


class Models(CommandTest):
    def compare(self, proto, inputs, backend="oracle", **options):
        """With ONNX Runtime. Gives the distinct programs that served the inputs."""
        model = uir.onnx.load(proto, backend=backend, **options)
        peer = onnxruntime.InferenceSession(proto.SerializeToString())
        for given in inputs:
            got = model(**given)
            for name, wanted in zip(model.outputs, peer.run(None, given), strict=True):
                assert_same(got[name], wanted, 1e-5)
        return list(dict.fromkeys(model.trace(**given).text for given in inputs))

    def test_one_program_serves_a_cache_of_any_length(self):
        proto = exported(Decoder(), decoder_inputs(2, 3, 4), DECODER_AXES)
        inputs = [decoder_inputs(*each) for each in ((2, 3, 4), (1, 1, 1), (3, 1, 9))]
        [text] = self.compare(proto, inputs, "c")
        self.assertEqual(re.findall(r"%(\w+) = size", text), ["batch", "count", "known"])
        self.assertIn("call layer_norm", text)
        self.assertIn("%words_weight = param", text)
        self.assertEqual(len(self.compare(proto, [decoder_inputs(1, 5, 0), decoder_inputs(1, 1, 39)])), 2)
        with self.assertRaises(uir.UsageError):
            uir.onnx.load(proto)(**decoder_inputs(1, 1, 40))
        with self.assertRaisesRegex(IndexError, "outside an axis of 11, at Gather /words/Gather"):
            uir.onnx.load(proto)(**decoder_inputs(1, 1, 1) | {"ids": [[11]]})

    def test_convolutions_and_recurrences_keep_their_sizes_free(self):
        class Network(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = torch.nn.Sequential(torch.nn.Conv2d(2, 4, 3, 2, 1), torch.nn.BatchNorm2d(4),
                                                  torch.nn.Hardswish(), torch.nn.MaxPool2d(3, 2, 1),
                                                  torch.nn.Upsample(scale_factor=2, mode="bilinear"),
                                                  torch.nn.ConvTranspose2d(4, 2, 3, 2, groups=2),
                                                  torch.nn.AvgPool2d(3, 1, 1, count_include_pad=False))
                self.memory = torch.nn.LSTM(2, 3, bidirectional=True)

            def forward(self, x):
                return self.memory(self.layers(x).mean(2).permute(2, 0, 1))[0]

        proto = exported(Network(), {"x": normal(1, 2, 8, 9)}, {"x": {0: "n", 2: "h", 3: "w"}})
        inputs = [{"x": normal(*shape)} for shape in ((1, 2, 8, 9), (2, 2, 13, 6), (1, 2, 5, 21))]
        self.assertEqual(len(self.compare(proto, inputs, "c")), 1)
        self.assertEqual(len(self.compare(proto, inputs, fixed=["h"])), 3)

    def test_a_convolution_with_no_padding_only_raises_the_least_size(self):
        proto = parsed("(float[n, 2, h, 4] x) => (float[n, 3, a, 2] y) { y = Conv(x, w) }",
                       w=normal(3, 2, 3, 3))
        inputs = [{"x": normal(n, 2, h, 4)} for n, h in ((2, 8), (1, 3), (3, 11))]
        self.assertEqual(len(self.compare(proto, inputs)), 1)

    def test_a_size_that_the_graph_does_not_let_be_free_is_compiled_for_each_value(self):
        broadcast = parsed("(float[a] x, float[b] y) => (float[c] z) { z = Add(x, y) }")
        lengths = ((1, 1), (1, 4), (4, 1), (3, 3), (1, 5))
        self.compare(broadcast, [{"x": normal(a), "y": normal(b)} for a, b in lengths])
        squeezed = parsed("(float[a, b] x) => (float[c] y) { s = Squeeze(x) t = Shape(s) u = Cast<to=1>(t) "
                          "y = Sqrt(u) }")
        self.compare(squeezed, [{"x": normal(*shape)} for shape in ((2, 3), (1, 3), (4, 1), (5, 2))])
        cut = parsed("(float[n] x) => (float[m] y) { y = Slice(x, from, to) }", **{"from": [-4], "to": [6]})
        self.compare(cut, [{"x": normal(n)} for n in (5, 1, 12, 4, 6, 7, 10, 0, 9)])
        reused = parsed("(float[n] x, float[n] y) => (float[m] z) { z = Concat<axis=0>(x, y) }")
        self.compare(reused, [{"x": normal(a), "y": normal(b)} for a, b in ((2, 2), (2, 3), (4, 4))])

    def test_values_that_decide_a_shape_or_a_branch_are_checked_at_each_call(self):
        proto = parsed("""(float[6] x, int64[2] shape) => (float[a, b] y, int64[1, c] places) {
            total = ReduceSum<keepdims=0>(x)  up = Greater(total, zero)  places = NonZero(x)
            z = If<then_branch = t() => (float[6] p) { p = Relu(x) },
                   else_branch = e() => (float[6] q) { q = Neg(x) }>(up)
            y = Reshape(z, shape) }""", zero=np.float32(0))
        inputs = [{"x": np.float32(x), "shape": np.int64(shape)} for x, shape in (
            ([1, 0, 2, 0, -1, 0], [2, 3]), ([0, 5, 0, 1, 0, -1], [2, 3]), ([0, -5, 0, 1, 0, 1], [2, 3]),
            ([0, 5, 0, 1, 0, -1], [3, 2]), ([0] * 6, [3, 2]))]
        self.assertEqual(len(self.compare(proto, inputs)), 4)

    def test_constants_fold_and_weights_are_params(self):
        proto = parsed(
            """(float[2, 3] x) => (float[2, 4] y) {
            t = Transpose(w)  half = own.Scaled<by = 0.5>(t)  p = MatMul(x, half)  y = own.Scaled(p) }""",
            functions="""<domain: "own", opset_import: ["": 18]> Scaled <by: float = 3.0> (a) => (b) {
                           k = Constant<value_float: float = @by>()  b = Mul(a, k) }""", w=normal(4, 3))
        model, x = uir.onnx.load(proto), normal(2, 3)
        assert_same(model(x)["y"], x @ normal(4, 3).T * 1.5, 1e-6)
        kernel = model.trace(x)
        self.assertNotIn("permute", kernel.text)
        assert_same(*kernel.weights.values(), normal(4, 3).T / 2)

    def test_recurrences_with_lengths_and_quantized_layers(self):
        gated = parsed("""(float[t, 3, 2] x, int32[3] lengths) => (float[t, 2, 3, 4] y, float[2, 3, 4] h) {
            y, h = GRU<hidden_size = 4, direction = "bidirectional", linear_before_reset = 1, clip = 1.5>
                      (x, w, r, b, lengths) }""", w=normal(2, 12, 2), r=normal(2, 12, 4), b=normal(2, 24))
        self.compare(gated, [{"x": normal(5, 3, 2), "lengths": np.int32([5, 2, 3])}])
        self.compare(parsed("""(float[n, 4] x) => (int32[n, 3] y) {
            q, scale, zero = DynamicQuantizeLinear(x)  y = MatMulInteger(q, w, zero) }""",
                            w=np.arange(12, dtype=np.uint8).reshape(4, 3)), [{"x": normal(5, 4)}])

    def compare_node(self, node, x, opset=18, **weights):
        """Every axis of x is free."""
        axes = ", ".join("abcd"[:x.ndim])
        proto = parsed(f"(float[{axes}] x) => (float y) {{ y = {node} }}", opset, **weights)
        proto.graph.output[0].ClearField("type")
        with self.subTest(node):
            self.compare(proto, [{"x": x}])

    def test_a_slice_of_a_free_axis_may_end_at_the_least_int64(self):
        for step in (1, -1, -2):
            self.compare_node("Slice(x, start, end, axis, step)", normal(5), start=[-1], end=[-2**63],
                              axis=[0], step=[step])

    def test_nearest_neighbours(self):
        asymmetric = 'coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"'
        for scale in (0.6, 0.7, 1.1, 1.2):
            scales = np.float32([1, 1, 1, scale])
            self.compare_node("Resize(x, scales)", normal(1, 1, 1, 23), 10, scales=scales)
            self.compare_node(f"Resize<{asymmetric}>(x, , scales)", normal(1, 1, 1, 23), scales=scales)

    def test_a_box_with_no_area_has_no_samples(self):
        for mode in ("avg", "max"):
            self.compare_node(f'RoiAlign<mode = "{mode}">(x, boxes, images)', normal(1, 2, 5, 7),
                              boxes=np.float32([[2, 2, 2, 2], [1, 1, 4, 1], [0, 0, 4, 3]]), images=[0, 0, 0])

    def test_a_batch_may_be_empty(self):
        for node in ("Conv<strides = [2, 1]>(x, w)", "ConvTranspose(x, w)"):
            self.compare_node(node, normal(0, 4, 6, 6), w=normal(4, 4, 3, 3))
        for node in ("MaxPool<kernel_shape = [2, 2]>(x)", "Hardmax(x)",
                     "AveragePool<kernel_shape = [2, 2], pads = [1, 1, 1, 1]>(x)",
                     "DepthToSpace<blocksize = 2>(x)", "SpaceToDepth<blocksize = 2>(x)"):
            self.compare_node(node, normal(0, 4, 6, 6), 11)

    def test_the_backend_runs_under_onnxs_runner(self):
        with warnings.catch_warnings(action="ignore"):
            runner = onnx.backend.test.BackendTest(uir.onnx.Backend, __name__)
        runner.include("^test_gemm_all_attributes_cpu")
        result = unittest.TestResult()
        runner.test_suite.run(result)
        self.assertEqual((result.testsRun - len(result.skipped), result.errors, result.failures), (1, [], []))
        node = onnx.helper.make_node("Sub", ["a", "b"], ["c"])
        self.assertEqual(uir.onnx.Backend.run_node(node, [np.int32([5]), np.int32([2])])["c"].tolist(), [3])


class Refusals(CommandTest):
    def test_all_that_is_lacking_is_named_in_one_message(self):
        proto = parsed("""(float[2] x, string[1] words) => (float[2] y) {
            a = RandomNormalLike(x)  b = own.Mystery(a)  c = Relu<slope = 2.0>(b)
            y = If<then_branch = t() => (float[2] p) { p = Multinomial(c) },
                   else_branch = e() => (float[2] q) { q = Neg(c) }>(x) }""")
        with self.assertRaises(uir.onnx.Unsupported) as caught:
            uir.onnx.load(proto)
        self.assertEqual(
            str(caught.exception), "uir does not support Multinomial, RandomNormalLike, Relu with slope=, "
            "own.Mystery, the element type STRING")
        self.assertFalse(uir.onnx.Backend.is_compatible(proto))

    def test_wrong_inputs_and_files(self):
        proto = parsed("(float[n, 2] x) => (float[n, 2] y) { y = Relu(x) }")
        model = uir.onnx.load(proto)
        for message, inputs in ((r"'x' is f32\[n, 2\], but its array is f32\[2, 3\]", {"x": normal(2, 3)}),
                                ("but its array is f64", {"x": np.ones((1, 2))}), ("needs the input 'x'", {}),
                                (r"\['z'\] by name", {"z": 1})):
            with self.assertRaisesRegex(uir.UsageError, message):
                model(**inputs)
        with self.assertRaisesRegex(uir.UsageError, "no dimension 'm'; it has n"):
            uir.onnx.load(proto, fixed=["m"])
        for contents in (b"", b"version https://git-lfs", proto.SerializeToString()[:-2],
                         proto.SerializeToString()[:-15]):
            Path("bad.onnx").write_bytes(contents)
            with self.assertRaisesRegex(uir.UsageError, "bad.onnx is not an ONNX model"):
                uir.onnx.load("bad.onnx")

    def test_damaged_graphs(self):
        def with_nodes(nodes, opset=18):
            return parsed(f"(float[2] x) => (float[2] y) {{ {nodes} }}", opset)

        not_text, unnamed, sparse = (with_nodes("y = Relu(x)") for _ in range(3))
        not_text.ParseFromString(not_text.SerializeToString().replace(b"Relu", b"Re\xffu"))
        unnamed.graph.output[0].name = ""
        sparse.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(
            onnx.numpy_helper.from_array(normal(1), "w"), onnx.numpy_helper.from_array(np.array([5])), [2]))
        for message, proto in (
                ("is not UTF-8", not_text), ("no node gives the output", unnamed), ("the tensor 'w'", sparse),
                ("Relu of opset 1099511627776", with_nodes("y = Relu(x)", 2**40)),
                ("input A is missing", with_nodes('y = Add("", x)')),
                ("axis has to be of the type INT", with_nodes("y = Softmax<axis = 0.5>(x)")),
                ("Softmax y", with_nodes(f"y = Softmax<axis = {2**40}>(x)", 11)),
                ("cannot be a sequence", with_nodes("s = SequenceConstruct(x)  y = Relu(s)")),
                ("has to be a sequence", with_nodes("y = SequenceLength(x)")),
                ("an output that is a sequence", with_nodes("y = SequenceConstruct(x)")),
                ("Loop", with_nodes("y = Loop(x)", 6))):
            with self.subTest(message), self.assertRaisesRegex(uir.Error, message):
                uir.onnx.load(proto, backend="oracle")(normal(2))

    def test_external_weights_stay_inside_the_models_folder(self):
        os.makedirs("model/weights")
        Path("secret").write_bytes(normal(4).tobytes())
        Path("model/weights/w").write_bytes(b"abc" + normal(4).tobytes())
        os.symlink("../secret", "model/link")

        def saved(path="model/m.onnx", **entries):
            proto = parsed("(float[4] x) => (float[4] y) { y = Add(x, w) }", w=np.zeros(4, np.float32))
            weight = proto.graph.initializer[0]
            weight.ClearField("raw_data")
            weight.data_location = weight.EXTERNAL
            for key, value in entries.items():
                weight.external_data.add(key=key, value=value)
            Path(path).write_bytes(proto.SerializeToString())
            return path

        assert_same(uir.onnx.load(saved(location="weights/w", offset="3"))(normal(4))["y"], 2 * normal(4))
        for location in ("../secret", os.path.abspath("secret"), "link", "weights/../../secret"):
            with self.assertRaisesRegex(uir.UsageError, "outside the model's folder"):
                uir.onnx.load(saved(location=location))
        for message, entries in (("missing", {"location": "none"}),
                                 ("does not have 16 bytes", {"location": "weights/w", "offset": "4"})):
            with self.assertRaisesRegex(uir.UsageError, message):
                uir.onnx.load(saved(**entries))
        with self.assertRaisesRegex(uir.UsageError, "load the model by its path"):
            uir.onnx.load(onnx.load(saved(location="secret"), load_external_data=False))
        blob = os.path.abspath(saved("blob", location="link"))
        os.symlink(blob, "model/cached.onnx")  # as a download cache has it
        assert_same(uir.onnx.load("model/cached.onnx")(normal(4))["y"], 2 * normal(4))


class Writing(CommandTest):
    def write(self, *words, status=0):
        return self.call(sys.executable, "-m", "uir.onnx", "model.onnx", "-o", "out", *words, status=status)

    def test_uirc_runs_and_emits_what_is_written(self):
        exported(Decoder(), decoder_inputs(2, 3, 4), DECODER_AXES)
        said = self.write("-D", "batch=2", "--free", "count=1:4", "--free", "known=8").stdout
        self.assertIn("count is free from 1 to 4, and planned for 1\nknown is free from 1 to 36", said)
        self.assertRegex(said, r"total is (count \+ known|known \+ count)")
        inputs, model = decoder_inputs(2, 2, 7), uir.onnx.load("model.onnx")
        np.savez("in.npz", **inputs)
        self.uirc("run", "out/model.uir", "-O", "--check", "--in", "out/model.safetensors", "--in", "in.npz",
                  "--out", "3=y.npy")
        assert_same(np.load("y.npy"), model(**inputs)[model.outputs[0]])
        self.uirc("emit", "out/model.uir", "-O", "-o", "model.c")
        self.call("gcc", "-std=c11", "-fsyntax-only", "model.c")
        self.uirc("fmt", "--check", "out/model.uir")

    def test_a_free_size_is_at_least_1(self):
        onnx.save(parsed("(float[n] x) => (float[n] y) { y = Neg(x) }"), "model.onnx")
        self.assertIn("at least 1", self.write("--free", "n=0:4", status=2).stderr)

    def test_names_stay_text(self):
        names = ['x\n%evil = param slot=9 */ "', "größe", "a.b", "a/b", "../../up", "0"]
        nodes = [onnx.helper.make_node("Add", names[:2], ["t"], name="n\nuse \"/etc/passwd\"\u202e"),
                 onnx.helper.make_node("Sum", ["t", *names[2:5]], [names[5]], name="*/ #include <x>")]
        first, last = (onnx.helper.make_tensor_value_info(name, 1, ["n\n%m = 1", 2])
                       for name in (names[0], names[5]))
        weights = [onnx.numpy_helper.from_array(normal(2, seed=k), name) for k, name in enumerate(names[1:5])]
        proto = onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", [first], [last], weights))
        onnx.save(proto, "model.onnx")
        self.write()
        self.assertEqual(sorted(os.listdir("out")), ["model.safetensors", "model.uir"])
        text = Path("out/model.uir").read_text()
        self.assertEqual(len(re.findall("(?m)^[^#\n]*(?:= param|use )", text)), 6)
        np.save("x.npy", normal(3, 2))
        self.uirc("run", "out/model.uir", "--in", "out/model.safetensors", "--in", "0=x.npy",
                  "--out", "1=y.npy")
        assert_same(np.load("y.npy"), ReferenceEvaluator(proto).run(None, {names[0]: normal(3, 2)})[0])
        self.uirc("emit", "out/model.uir", "--annotate", "-o", "model.c")
        self.call("gcc", "-fsyntax-only", "model.c")

    def test_an_input_that_decides_a_shape_must_become_a_constant(self):
        onnx.save(parsed("(float[6] x, int64[2] to) => (float[a, b] y) { y = Reshape(x, to) }"), "model.onnx")
        self.assertIn("depends on the values of 'to'", self.write(status=2).stderr)
        self.assertIn("is i64[2], but its array is i64[1, 2]",
                      self.write("--in", "to=[[3, 2]]", status=2).stderr)
        self.assertFalse(Path("out").exists())
        self.write("--in", "to=[3, 2]")
        self.assertEqual(self.uirc("run", "out/model.uir"), "y = [[0.0, 0.0], [0.0, 0.0], [0.0, 0.0]]\n")


if __name__ == "__main__":
    unittest.main()
