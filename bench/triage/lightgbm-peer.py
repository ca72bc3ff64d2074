#!/usr/bin/env python3
"""Ranks functions with LightGBM, as the peer of our own trainer. It needs `pip install lightgbm`.

    lightgbm-peer.py CACHE

CACHE is the folder that fit.ts has filled, so the cases, features and folds are the same as ours.
"""
import json
import sys
from collections import Counter
from pathlib import Path

import lightgbm
import numpy

HERE = Path(__file__).parent
SETTINGS = dict(objective="lambdarank", label_gain=[0, 0.05, 1], learning_rate=0.04, num_leaves=15, min_data_in_leaf=40,
                feature_fraction=0.15, extra_trees=True, lambda_l2=5, max_bin=31, seed=7, verbose=-1)
TREES = 500
MOST_FEATURES = 256
# Lambdarank's scores lie closer together than a softmax needs, and a file's share is a sum of its functions'.
SHARPNESS = 2


def read_cases(cache):
    columns = {}
    for repository in json.loads((HERE / "repositories.json").read_text()):
        for file in HERE.glob(f"cases/*/{repository['name']}.jsonl"):
            for case in map(json.loads, file.read_text().splitlines()):
                rows = json.loads((cache / f"functions-{repository['name']}-{case['fix']}.json").read_text())
                table = numpy.zeros((len(rows), MOST_FEATURES), numpy.float32)
                for cells, row in zip(table, rows):
                    cells[[columns.setdefault(name, len(columns)) for name in row["features"]]] = list(row["features"].values())
                routines = [(row["routine"]["path"], row["routine"]["name"]) for row in rows]
                grades = [(path in case["files"]) * (1 + (name in case["functions"])) for path, name in routines]
                yield dict(case, list=file.parent.name, fold=repository["fold"], table=table, routines=routines, grades=grades)


def train(cases):
    cases = [case for case in cases if 2 in case["grades"]]
    data = lightgbm.Dataset(numpy.vstack([case["table"] for case in cases]),
                            numpy.concatenate([case["grades"] for case in cases]),
                            group=[len(case["grades"]) for case in cases])
    return lightgbm.train(SETTINGS, data, TREES)


def hits(model, case):
    """Whether the file comes first, the function comes first, and the function is in the top 10."""
    if not case["routines"]:
        return [False] * 3
    files, functions = Counter(), Counter()
    for routine, odds in zip(case["routines"], numpy.exp(SHARPNESS * model.predict(case["table"]))):
        files[routine[0]] += odds
        functions[routine] += odds
    right = [name in case["functions"] for (_, name), _ in functions.most_common(10)]
    return [files.most_common(1)[0][0] in case["files"], right[0], any(right)]


def main():
    cases = list(read_cases(Path(sys.argv[1])))
    results = {"given": [], "mined": []}
    for fold in sorted({case["fold"] for case in cases}):
        model = train([case for case in cases if case["fold"] != fold])
        for case in cases:
            if case["fold"] == fold:
                results[case["list"]].append(hits(model, case))
    for name, rows in results.items():
        file, first, top = 100 * numpy.mean(rows, axis=0)
        print(f"{len(rows)} {name} cases: file first {file:.1f}, function first {first:.1f}, in the top 10 {top:.1f}")


if __name__ == "__main__":
    main()
