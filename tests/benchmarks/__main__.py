"""`make benchmark`, or `make benchmark ONLY="solver split"`. Every ratio comes from one run."""

import os
import sys
from importlib import import_module

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

USUAL = ["solver", "sma", "split"]
SLOW = ["study", "estimators", "commands", "check", "coverage", "recommended", "clinical"]
SLOW += ["reshaping", "follow_up", "trees"]

if __name__ == "__main__":
    for name in sys.argv[1:] or USUAL:
        if name not in USUAL + SLOW:
            sys.exit(f"Choose from {', '.join(USUAL + SLOW)}.")
        print(f"\n== {name}")
        import_module(f"tests.benchmarks.{name}").main()
