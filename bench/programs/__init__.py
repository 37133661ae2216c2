"""The programs of libraries.py. Those in aside.py show whether tuning on tuned.py carries over."""
