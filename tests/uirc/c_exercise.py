"""An exercise in C with a visible and a hidden group, for the tests of the sandbox and of the autograder."""
from pathlib import Path

SIGNATURE = "void scale(const int *x, int N, int *y)"
RIGHT = "for (int i = 0; i < N; i++) y[i] = 3 * x[i];"
HIDDEN_SIZE = 4177

MANIFEST = f"""version = 1
id = "scale"
title = "Three times"
language = "c"
function = "scale"
arguments = ["x", "N", "y"]
outputs = ["y"]
values = {{ x = [-99, 99] }}
hints = ["Multiply."]

[[group]]
name = "Small"
points = 2
cases = 4
sizes = [{{ N = 5 }}, {{ N = 7 }}]

[[group]]
name = "Large"
points = 3
cases = 2
hidden = true
sizes = [{{ N = {HIDDEN_SIZE} }}]
"""

REFERENCE = """%N = size 5
%x = param slot=0 dtype=i32 shape=[%N]
%y = param slot=1 dtype=i32 shape=[%N]
%old = load %x
%new = mul %old 3
%done = store %y %new
"""


def c_text(body=RIGHT, before=""):
    return f"#include <stdio.h>\n#include <stdlib.h>\n{before}\n{SIGNATURE} {{\n  {body}\n}}\n"


def write_exercise(folder="scale"):
    Path(folder).mkdir()
    for name, text in {"exercise.toml": MANIFEST, "reference.uir": REFERENCE, "statement.md": "Triple x.\n",
                       "solution.c": c_text(before="// the secret of the solution"),
                       "starter.c": c_text("")}.items():
        Path(folder, name).write_text(text)
