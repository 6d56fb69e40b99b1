"""Criterion x size x classifier, each cell scored on the same held-out rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gpu_panel_kernels.panels import PADDING

from ..criteria.criterion import Criterion
from ..criteria.ranking import Ranking
from ..models.model import Classifier
from ..progress import Progress, part
from ..splits.folds import Splits
from .fitting import Problem
from .metrics import log_odds, overall

ALL = "all"  # as a size: every feature, with no selection


def compare_cells(
    problem: Problem,
    splits: Splits,
    criteria: Mapping[str, Criterion],
    sizes: Sequence[int | str],
    classifiers: Mapping[str, Classifier],
    progress: Progress,
    *,
    per_contrast: bool = False,
    overfit: bool = False,
) -> pd.DataFrame:
    numbered = [size for size in sizes if not isinstance(size, str)]
    rankings: dict[str, Ranking] = {}
    if numbered:
        with progress.stage("ranking") as advance:
            width = max(numbered) * (len(problem.design.cases) if per_contrast else 1)
            rankings = problem.rank(splits, criteria, width + per_contrast * len(problem.constraints.include), advance)
    cells: list[tuple[str, Sequence[int | str], np.ndarray, list[np.ndarray]]] = [
        (name, numbered, ranking.columns, [ranking.widths(size, per_contrast=per_contrast) for size in numbered])
        for name, ranking in rankings.items()
    ]
    if ALL in sizes:
        columns = problem.usable_columns(splits)
        cells.append(("none", [ALL], columns, [(columns != PADDING).sum(axis=1)]))
    tables = []
    with progress.stage("fitting") as advance:
        for name, named, columns, widths in cells:
            log_p = problem.fit(splits, columns, widths, list(classifiers.values()), part(advance, 1 / len(cells)))
            table = grid_rows(problem, splits, name, named, widths, list(classifiers), log_p)
            if overfit:
                seen = Splits(splits.train, splits.train, splits.y)
                log_p = problem.fit(seen, columns, widths, list(classifiers.values()))
                auc = grid_rows(problem, seen, name, named, widths, list(classifiers), log_p)["auc"]
                table = table.assign(training_auc=auc, auc_gap=auc - table["auc"])
            tables.append(table)
    return pd.concat(tables, ignore_index=True)


def grid_rows(
    problem: Problem,
    splits: Splits,
    criterion: str,
    sizes: Sequence[int | str],
    widths: Sequence[np.ndarray],
    classifiers: Sequence[str],
    log_p: np.ndarray,
) -> pd.DataFrame:
    """One criterion's rows of grid.csv, from `log_p[sizes, classifiers, splits, held-out rows, classes]`."""
    alike: dict[tuple[int, ...], list[np.ndarray]] = {}  # splits with the same class sizes are measured in one call
    for i, (y, test) in enumerate(zip(splits.y, splits.test, strict=True)):
        order = y[test].argsort(kind="stable")
        alike.setdefault(tuple(y[test][order].tolist()), []).append(log_p[:, :, i, order])
    batches = [
        overall(np.array(y), np.argmax(folds, axis=-1), np.stack([*map(log_odds, folds)]), problem.design.control)
        for y, folds in alike.items()
    ]
    table = pd.MultiIndex.from_product([[criterion], sizes, classifiers]).to_frame(
        index=False, name=["criterion", "size", "classifier"]
    )
    table["n_features"] = np.repeat(np.mean(widths, axis=1), len(classifiers))
    by_fold = {
        name: pd.DataFrame(np.concatenate([batch[name] for batch in batches]).reshape(-1, len(table)))
        for name in batches[0]
    }
    means = {name: values.mean().to_numpy() for name, values in by_fold.items()}
    return table.assign(**means, balanced_accuracy_sd=by_fold["balanced_accuracy"].std().to_numpy())
