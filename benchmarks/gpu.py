"""One campaign on a CPU thread and on a GPU: how long each takes, and how far their results differ.

    python benchmarks/gpu.py CONFIG FOLDER

The CPU's run goes beside the GPU's two, so the machine needs a spare core. Every run has one job at a time.
"""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

WAYS = {
    "cpu": {"CUDA_VISIBLE_DEVICES": ""},
    "gpu-single": {"GRAINBENCH_ATOMS_PER_BATCH": "1"},
    "gpu-batched": {},
}


def run(config, folder):
    folder.mkdir(parents=True)
    command = [sys.executable, "-m", "grainbench", "run", "--config", config.absolute(), "--cores", "1"]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | WAYS[folder.name], check=True, capture_output=True)
    seconds = time.perf_counter() - started
    logs = "".join(log.read_text() for log in folder.glob("results/logs/*/*.log"))
    loading, inside = (
        sum(map(float, re.findall(rf"([\d.]+) s {words}", logs))) for words in ("to load", "inside it")
    )
    print(f"{folder.name}: {seconds:.0f} s in all, {loading:.0f} s loading, {inside:.1f} s inside the model")


def values(folder):
    table = pd.read_parquet(folder / "results/values.parquet")
    keys = ["potential", "quantity", "protocol", "basis", "item"]
    return table.set_index(keys)["value"]


def main(config, folder):
    with ThreadPoolExecutor() as beside:
        on_cpu = beside.submit(run, config, folder / "cpu")
        for way in list(WAYS)[1:]:
            run(config, folder / way)
        on_cpu.result()
    for way in list(WAYS)[1:]:
        differences = (values(folder / way) - values(folder / "cpu")).abs()
        print(f"{way} against cpu:\n{differences.groupby('quantity').agg(['count', 'median', 'max'])}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
