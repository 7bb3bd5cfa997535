"""What all the examples share: the --out option."""

import argparse
import sys
from pathlib import Path


def output_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default="out", metavar="DIR", help="where files go")
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    sys.stdout.reconfigure(encoding="utf-8")  # For ∂ and σ, also in a file on Windows
    return folder
