"""Writes .uir by running Python on stand-ins for arrays.

    sizes.py     extents that are formulas in free sizes
    graph.py     the lines that are being written, each typed by the compiler as it is added
    tensor.py    the stand-in, whose operators and methods are NumPy's
    elementwise.py, formulas.py, shaping.py, indexing.py, reductions.py, products.py    NumPy's functions
    loops.py     a loop of the program
    finished.py  a finished trace, as a kernel
"""
