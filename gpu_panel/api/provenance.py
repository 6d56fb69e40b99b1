"""What a result needs to say about where it came from."""

import functools
import hashlib
import platform
from importlib import metadata
from typing import Any

import numpy as np

from gpu_panel_kernels.arrays import slices, to_host

from ..data.dataset import Dataset
from ..search.fitting import Problem

_PACKAGES = (
    *("gpu-panel", "numpy", "numba", "scipy", "pandas", "scikit-learn", "xgboost", "distributed"),
    *("cupy-cuda12x", "cupy-cuda13x", "numba-cuda", "cudf-cu12", "cudf-cu13", "cuml-cu12", "cuml-cu13"),
)
_LISTS = ("criteria", "classifiers", "include", "exclude", "covariates", "filters")  # one name may stand alone
_NOT_SETTINGS = ("data", "progress", "client", "checkpoint", "output")


def settings_of(parameters: dict[str, Any]) -> dict[str, Any]:
    """A call's parameters, less those that can't change its result."""
    return {name: value for name, value in parameters.items() if name not in _NOT_SETTINGS}


def provenance(problem: Problem, settings: dict[str, Any]) -> dict[str, Any]:
    data, design = problem.matrix.data, problem.design
    return {
        "device": problem.matrix.device.name,
        "data": {
            "samples": len(data.samples),
            "groups": design.group_count,
            "features": len(data.features),
            "missing_share": data.missing_share,
            "classes": dict(zip(design.classes, np.bincount(design.y).tolist(), strict=True)),
            "contrasts": design.contrasts,
        },
        "settings": {k: _plain([v] if k in _LISTS and isinstance(v, str) else v) for k, v in settings.items()},
        "versions": versions(),
        "inputs": data.sources,
    }


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **_installed()}


@functools.cache  # reading the packages' metadata takes longer than a small call's fits
def _installed() -> dict[str, str]:
    return {name: package.version for name in _PACKAGES for package in metadata.distributions(name=name)}


def fingerprint(data: Dataset) -> str:
    digest = hashlib.sha256()
    for part in slices(len(data.features), 2**22 // len(data.samples)):
        digest.update(np.ascontiguousarray(to_host(data.values[part])).data)
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    """Sequences of any kind become lists, and NumPy's scalars Python's."""
    if isinstance(value, np.generic):
        return value.item()
    return [_plain(item) for item in value] if hasattr(value, "__iter__") and not isinstance(value, str) else value
