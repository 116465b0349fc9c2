"""Run other packages, each in an environment of its own that is made on first use."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

_HOME = Path(os.environ.get("LVQKIT_PEERS", Path(__file__).parent / ".peers"))
_OLD = ["numpy==1.23.5", "scipy==1.10.1", "scikit-learn==1.5.2"]
_TORCH = ["setuptools==80.10.2", "torch", "pytorch-lightning", "torchvision"]
_REQUIREMENTS = {
    "sklvq": ["sklvq==0.1.2", *_OLD],
    "sklearn_lvq": ["sklearn-lvq==1.1.1", *_OLD],
    "prosemble": ["prosemble==2.4.0", "jax", "chex", "optax", "scikit-learn"],
    "prototorch": ["prototorch-models==0.7.1", *_TORCH],
    "nafes": ["nafes==0.0.4", "prototorch-models==0.7.1", *_TORCH],
    "boruta": ["Boruta==0.4.3"],
    "mrmr": ["mrmr-selection==0.2.8"],
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1")


def _python(peer: str) -> Path:
    python, ready = _HOME / peer / "bin" / "python", _HOME / peer / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", _HOME / peer], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_REQUIREMENTS[peer]], check=True)
        ready.touch()
    return python


def run_peer(peer: str, task: str, X: Any, y: Any, splits: list[tuple[Any, Any]]) -> list[dict[str, Any]]:
    """For each split, what `peer_tasks.py` returns and its CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        tests = np.array([np.isin(np.arange(len(y)), test) for _, test in splits])
        np.savez(Path(folder) / "data.npz", X=X, y=y, tests=tests)
        command = [_python(peer), Path(__file__).with_name("peer_tasks.py"), peer, task]
        done = subprocess.run(command, cwd=folder, env=os.environ | ONE_THREAD, capture_output=True, text=True)
        if done.returncode:
            raise subprocess.SubprocessError(f"{peer} failed:\n{done.stderr[-2000:]}")
        return json.loads((Path(folder) / "result.json").read_text())
