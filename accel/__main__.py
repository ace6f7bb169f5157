"""`python -m accel`: the `knn` command, on the fast kernels."""

import accel
from reference._cli import run_process

if __name__ == "__main__":
    run_process(accel)
