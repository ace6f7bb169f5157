"""`python -m reference`: the `knn` command, in plain Python."""

import reference
from reference._cli import run_process

if __name__ == "__main__":
    run_process(reference)
