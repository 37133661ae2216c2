"""The programs of libraries.py. Those in aside.py show whether tuning on the others carries over."""
