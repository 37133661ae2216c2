"""The simulator finds known faults in small CUDA files, and its counts are those that arithmetic gives."""
import os
from pathlib import Path

import numpy as np

from simulated import ROOT, CommandTest, bytes_moved, main, traffic

# Every kernel takes x, which holds 0, 1, 2, ..., and y. Its body starts on line 5.
FILE = """#include <cuda_runtime.h>
__global__ void work(float *x, float *y) {{
  extern __shared__ __align__(16) unsigned char uir_shared[];
  float *s = (float *)uir_shared; int t = threadIdx.x, b = blockIdx.x;
{body}
}}
extern "C" cudaError_t kernel(float *host_x, float *host_y) {{
  float *x, *y;
  cudaMalloc(&x, 4096);
  cudaMalloc(&y, 4096);
  cudaMemcpy(x, host_x, 4096, cudaMemcpyHostToDevice);
  void *args[] = {{&x, &y}};
  {host}
  cudaLaunchKernel(work, dim3({grid}), dim3({block}), args, {shared}, 0);
  cudaMemcpy(host_y, y, 4096, cudaMemcpyDeviceToHost);
  cudaFree(x);
  return cudaFree(y);
}}
"""
REVERSE = "s[t] = x[64 * b + t];\n{}\ny[64 * b + t] = s[63 - t];"


class Simulated(CommandTest):
    def simulate(self, body, *flags, grid=1, block=64, shared=4096, host="", status=0, **env):
        Path("k.cu").write_text(FILE.format(body=body, grid=grid, block=block, shared=shared, host=host))
        np.save("x.npy", np.arange(1024, dtype=np.float32))
        return self.attempt(self.copier("f32", "[1024]"), "--source", "k.cu", "--in", "x=x.npy",
                            "--out", "y=y.npy", *flags, status=status, **env)

    def fault(self, body, *patterns, **launch):
        done = self.simulate(body, status=1, **launch)
        self.assertEqual(done.stdout, "")
        self.assertFalse(os.path.exists("y.npy"))
        for pattern in patterns:
            self.assertRegex(done.stderr, pattern)


class Warps(Simulated):
    def test_each_shuffle_takes_the_lane_that_cuda_says(self):
        t = np.arange(64)
        lane = t % 32
        for call, source in (("__shfl_sync(~0u, x[t], 35)", t - lane + 3),
                             ("__shfl_sync(~0u, x[t], 1, 8)", t // 8 * 8 + 1),
                             ("__shfl_up_sync(~0u, x[t], 3)", np.where(lane < 3, t, t - 3)),
                             ("__shfl_down_sync(~0u, x[t], 3, 16)", np.where(t % 16 > 12, t, t + 3)),
                             ("__shfl_xor_sync(~0u, x[t], 5)", t ^ 5),
                             ("__shfl_xor_sync(t & 16 ? 0xffff0000 : 0xffff, x[t], 1)", t ^ 1)):
            with self.subTest(call):
                self.simulate(f"y[t] = {call};")
                np.testing.assert_array_equal(np.load("y.npy")[:64], source)

    def test_a_lane_that_has_returned_is_missed_only_if_it_is_read(self):
        self.fault("if (t == 3) return;\ny[t] = __shfl_sync(~0u, x[t], 3);", "absent lane", "3 has returned")
        self.fault("y[t] = __shfl_xor_sync(~0u, x[t], 16);", "absent lane", "is not in the block", block=16)
        self.simulate("if (t == 3) return;\ny[t] = __shfl_sync(~0u, x[t], 4);")

    def test_lanes_that_wait_elsewhere(self):
        self.fault("if (t < 9) y[t] = __shfl_sync(~0u, x[t], 0);\n__syncthreads();", "absent lane",
                   "thread 9 waits at a barrier")
        self.fault("y[t] = __shfl_sync(t == 1 ? 3 : ~0u, x[t], 0);", "mask 0xffffffff", "mask 0x00000003")

    def test_a_mask_must_have_the_lane_and_its_source(self):
        self.fault("y[t] = __shfl_sync(1, x[t], 0);", "wrong mask", block=2)
        self.fault("y[t] = __shfl_sync(1, x[t], 5);", "wrong mask .* lane 5", block=1)

    def test_a_shuffle_is_no_barrier(self):
        self.fault("s[t] = x[t];\n__shfl_sync(~0u, 0, 0);\ny[t] = s[t ^ 1];", "race")


class Runs(Simulated):
    def test_threads_meet_at_a_barrier(self):
        for compiler in ("clang", "gcc"):
            self.simulate(REVERSE.format("__syncthreads();"), grid=16, CC=compiler)
            np.testing.assert_array_equal(np.load("y.npy"), np.arange(1024).reshape(16, 64)[:, ::-1].ravel())

    def test_barriers_in_a_loop_of_a_full_block(self):
        self.simulate("""s[t] = x[t];
            for (int step = 512; step > 0; step /= 2) { __syncthreads(); if (t < step) s[t] += s[t + step]; }
            if (t == 0) y[0] = s[0];""", block=1024)
        y = np.load("y.npy")
        self.assertEqual(y[0], 1023 * 1024 / 2)
        self.assertEqual(y[1:].tobytes(), b"\xcb" * 4092)  # what nothing stored is poison

    def test_launches_are_ordered(self):
        self.simulate("if (gridDim.x == 2) x[b] = 7; else y[b] = x[1 - b % 2];", grid=3, block=1,
                      host="cudaLaunchKernel(work, dim3(2), dim3(1), args, 0, 0);")
        self.assertEqual(np.load("y.npy")[:3].tolist(), [7, 7, 7])

    def test_neighbouring_bytes_do_not_race(self):
        self.simulate("y[512 + t] = 0; ((char *)y)[t] = t;")
        self.assertEqual(np.load("y.npy")[:16].tobytes(), bytes(range(64)))

    def test_check_compares_with_the_oracle(self):
        self.simulate("y[t] = x[t];", "--check", block=1024)
        done = self.simulate("y[t] = t == 5 ? 0 : x[t];", "--check", block=1024, status=1)
        self.assertIn("y[5]", done.stderr)

    def test_the_seed_chooses_the_order(self):
        # Every thread is out of bounds, so the message names the first to run.
        first = [self.simulate("y[-1] = 0;", *seed, grid=99, status=1).stderr
                 for seed in ([], ["--seed", 1], ["--seed", 2], ["--seed", 1])]
        self.assertEqual(first[1], first[3])
        self.assertEqual(len(set(first)), 3)

    def test_the_example_that_calls_a_tile_from_its_own_kernel(self):
        folder = ROOT / "examples/cuda"
        tiles = self.uirc("emit", folder / "smooth.uir", "--target", "cuda", "--name", "smooth")
        example = (folder / "own_kernel.cu").read_text().replace('#include "smooth.cu"', tiles)
        Path("k.cu").write_text(example.replace("int main()", "int example()")
                                + "int kernel(float *, float *) { return example(); }")
        done = self.attempt(self.copier("f32", "[1]"), "--source", "k.cu")
        self.assertRegex(done.stdout, r"(?m)^([1-9]\d*) of \1 results are right")

    def test_bad_input(self):
        self.assertRegex(self.simulate("y[t] = z;", status=2).stderr, r"kernel\.cu:5:")
        self.assertIn("line 5", self.simulate("__shared__ float own[4];", status=2).stderr)
        self.refused(["run", "copy.uir", "--source", "k.cu"], "--backend cuda-sim")
        self.refused(["run", "copy.uir", "--backend", "cuda-sim", "--source", "none.cu"], "none.cu")
        self.refused(["run", "copy.uir", "--backend", "cuda-sim", "--trace"], "--trace")


class Faults(Simulated):
    def test_a_missing_barrier(self):
        for compiler in ("clang", "gcc"):
            self.fault(REVERSE.format(""), "race in work on bytes .* of shared memory, with no barrier",
                       r"stores\n +line 5: s\[t\] =", r"loads\n +line 7: y\[", CC=compiler)

    def test_a_store_after_another_thread_loads(self):
        self.fault("s[t] = 1; __syncthreads(); y[t] = s[0]; if (t == 9) s[0] = 2;",
                   "race in work on bytes 0 to 3 of shared memory", "thread 9 of block 0 stores")

    def test_a_global_race_in_a_block(self):
        self.fault("if (t == 3 || t == 40) y[2] = t;", "bytes 8 to 11 of %y, with no barrier",
                   "thread 3 of", "thread 40 of")

    def test_a_barrier_does_not_order_blocks(self):
        self.fault("if (b == 0) x[t] = 1; __syncthreads(); if (b == 1) y[t] = x[t];",
                   "of %x, between blocks", "block 0 stores", "block 1 loads", grid=2)

    def test_a_narrow_access_races_with_a_wide_one(self):
        self.fault("if (t == 0) *(float4 *)y = *(float4 *)x; if (t == 1) ((char *)y)[13] = 0;",
                   "race .* of %y")

    def test_shared_memory_that_only_another_block_stored(self):
        self.fault("if (b != 5) s[t] = 1; y[64 * b + t] = s[t];",
                   "unwritten shared memory .* of block 5 loads", grid=16)

    def test_divergent_barriers(self):
        self.fault("if (t != 7) __syncthreads();", "divergent barrier in work", "thread 7 has returned")
        self.fault("if (t < 32) __syncthreads();\nelse __syncthreads();", r"thread 32 waits.*\n +line 6")

    def test_out_of_bounds(self):
        self.fault("y[t] = x[t + 961];",
                   "thread 63 of block 0 loads bytes 4096 to 4099 of %x, which has 4096")
        self.fault("y[t - 1] = 0;", "out of bounds .* stores bytes -4 to -1 of %y")
        self.fault("s[t] = 0;", "bytes 252 to 255 of shared memory, which has 252", shared=252)
        self.fault("y[t] = *(float *)8;", "in no buffer")
        self.fault("float own[63]; own[t] = 0;", "thread 63 of block 0 takes element 63")

    def test_misaligned(self):
        self.fault("float4 v = *(float4 *)(x + 2);", "misaligned .* bytes 8 to 23 of %x")

    def test_limits(self):
        self.fault("", "1025 threads in a block", block=1025)
        self.fault("", "0 blocks", grid=0)
        self.fault("", "49153 bytes of shared memory", shared=49153)
        ask = "cudaFuncSetAttribute(work, cudaFuncAttributeMaxDynamicSharedMemorySize, {});"
        self.fault("", "300000 bytes .* sm_80", host=ask.format(300000))
        self.simulate("", shared=60000, host=ask.format(60000))

    def test_host_code(self):
        self.fault("", "host code touches the device's memory", host="y[0] = 1;")
        self.fault("", "cudaMemset touches bytes 0 to 4096 of %y", host="cudaMemset(y, 0, 4097);")
        self.fault("", "scratch 1 is never freed", host="float *more; cudaMalloc(&more, 8);")
        self.fault("x[0] = 0;", "in no buffer", host="args[0] = &host_x;")


class Counts(Simulated):
    def counts(self, body, **launch):
        return traffic(self.simulate(body, "--counts", **launch).stdout)

    def test_coalescing(self):
        # Two warps. Each row is bytes asked for, requests and transactions.
        for index, sectors in (("t", 4), ("t + 1", 5), ("2 * t", 8), ("16 * t", 32), ("0", 1), ("63 - t", 4)):
            with self.subTest(index):
                self.assertEqual(self.counts(f"y[t] = x[{index}];"),
                                 {("%x", "loads"): (256, 2, 2 * sectors), ("%y", "stores"): (256, 2, 8)})

    def test_a_wide_access_is_one_request(self):
        for compiler, value in (("clang", "v"), ("gcc", "v"), ("clang", "make_float4(v.w, v.z, v.y, v.x)")):
            body = f"float4 v = ((float4 *)x)[t]; ((float4 *)y)[t] = {value};"
            self.assertEqual(self.counts(body, CC=compiler),
                             {("%x", "loads"): (1024, 2, 32), ("%y", "stores"): (1024, 2, 32)})

    def test_loops_and_idle_threads(self):
        # 70 elements: the first warp goes round twice, the second time with 6 threads.
        self.assertEqual(self.counts("for (int i = t; i < 70; i += 64) x[i] += 1;"),
                         {("%x", "loads"): (280, 3, 9), ("%x", "stores"): (280, 3, 9)})

    def test_a_block_moves_each_sector_once(self):
        # Each of two blocks reads all of 768 bytes, a third of every sector at a time.
        text = self.simulate("y[64 * b + t] = x[3 * t] + x[3 * t + 1] + x[3 * t + 2];", "--counts",
                             grid=2).stdout
        self.assertEqual(traffic(text)["%x", "loads"], (2 * 768, 12, 12 * 12))
        self.assertEqual(bytes_moved(text, "%x", "loads"), 2 * 768)

    def test_bank_conflicts(self):
        for store, size, conflicts in (("s[t] = 0", 4, 0), ("s[2 * t] = 0", 4, 1), ("s[32 * t] = 0", 4, 31),
                                       ("s[33 * t] = 0", 4, 0), ("uir_shared[t] = 0", 1, 0),
                                       ("((double *)s)[t] = 0", 8, 0), ("((double *)s)[2 * t] = 0", 8, 2)):
            with self.subTest(store):
                self.assertEqual(self.counts(store + ";", block=32),
                                 {("all", "stores"): (32 * size, 1, conflicts)})

    def test_a_broadcast_and_the_heading(self):
        text = self.simulate("if (t == 0) s[0] = 1; __syncthreads(); y[64 * b + t] = s[0];", "--counts",
                             grid=3).stdout
        self.assertIn("work: 1 launch, 3 blocks of 64 threads, 3 barriers", text)
        self.assertEqual(traffic(text)["all", "loads"], (768, 6, 0))


if __name__ == "__main__":
    main()
