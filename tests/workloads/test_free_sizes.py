"""With its sizes free, each workload is one function that gives the fixed program's bits at any size.

It is built under ASan, and each array is a block of exactly its size. SIZES says at how many sizes.
"""
import os
import random
import re
import subprocess
import sys

import numpy as np

from harness import ROOT, UircTest, main

sys.path[:0] = [str(ROOT / "bench"), str(ROOT / "bench" / "peers")]
import common  # noqa: E402
import workloads  # noqa: E402

CALLER = """
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {{  // the sizes, and then the bytes of each param
  void *p[{params}];
  for (int k = 0; k < {params}; k++) {{
    const size_t bytes = atol(words[count - {params} + k]);
    if (fread(p[k] = malloc(bytes), 1, bytes, stdin) != bytes) return 9;
  }}
  const int status = kernel({arguments});
  fwrite(p[{params} - 1], 1, atol(words[count - 1]), stdout);
  for (int k = 0; k < {params}; k++) free(p[k]);
  return status;
}}
"""

# Past the tiles, strips and blocks of a sum that -O cuts each axis into.
LONGEST = dict(n=25000, h=210, w=210, m=20, k=2100, outer=3, mid=2100, inner=1100)


def some_size(choose, name, least, multiple):
    most = LONGEST[name]
    tile = choose.choice([4, 8, 16, 32, 64, 96, 512, 1024, 8192])
    near_a_tile = tile * choose.randint(1, 3) + choose.randint(-2, 2)
    n = choose.choice([least, choose.randint(1, 20), near_a_tile, near_a_tile, choose.randint(1, most)])
    return max(least, (n if n <= most else choose.randint(1, most)) // multiple * multiple)


class FreeSizes(UircTest):
    def build(self, text, params, sizes):
        (self.folder / "free.uir").write_text(text)
        arguments = [f"p[{k}]" for k in range(params)] + [f"atoi(words[{k + 1}])" for k in range(sizes)]
        caller = CALLER.format(params=params, arguments=", ".join(arguments))
        source = self.uirc("emit", self.folder / "free.uir", "-O") + caller
        subprocess.run(["clang", "-x", "c", "-", "-fopenmp", "-fsanitize=address", "-lm", "-o", "free"],
                       input=source, text=True, check=True, cwd=self.folder)

    def check(self, name):
        text = common.with_free_sizes(name)
        free = {size: (int(least or 1), int(multiple or 1), int(most)) for size, least, most, multiple
                in re.findall(r"%(\w+) = size \d+ (?:min=(\d+) )?max=(\d+)(?: multiple=(\d+))?", text)}
        self.build(text, text.count("= param"), len(free))
        choose = random.Random(name)
        for turn in range(int(os.environ.get("SIZES", 6))):
            sizes = {size: min(some_size(choose, size, least, multiple), most) if turn else least
                     for size, (least, multiple, most) in free.items()}
            if name == "matmul":
                sizes["n"] = 1 + (sizes["n"] - 1) % 70
            inputs = workloads.WORKLOADS[name][0](**sizes)
            expected = self.run_program(f"workloads/{name}", inputs, sizes=sizes)
            arrays = [array.tobytes() for array in (*inputs, np.ones_like(expected))]
            done = subprocess.run([self.folder / "free", *map(str, [*sizes.values(), *map(len, arrays)])],
                                  input=b"".join(arrays), capture_output=True,
                                  env={"ASAN_OPTIONS": "detect_leaks=0:max_malloc_fill_size=100000000"})
            self.assertEqual(done.returncode, 0, f"{sizes}\n{done.stderr.decode()[:2000]}")
            self.assertTrue(done.stdout == expected.tobytes(), sizes)

    def test_workloads(self):
        for name in common.WORKLOADS:
            with self.subTest(name):
                self.check(name)


if __name__ == "__main__":
    main()
