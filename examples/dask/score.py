"""Scores a Parquet file on Dask workers, a row group a task, into a new folder of Parquet files.

The file needs a column named after each of the model's inputs, and each output becomes a column.
"""

import argparse
from pathlib import Path
from typing import Any

import ingot
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client


def to_column(result: Any) -> Any:
    return (result if isinstance(result, ingot.Ragged) else ingot.Ragged(result, ())).to_arrow()


def score(row_group: int, model: ingot.Model, source: Path, target: Path) -> int:
    names = [tensor.name for tensor in model.inputs]
    batch = pq.ParquetFile(source).read_row_group(row_group, columns=names)
    results = model(*(batch[name] for name in names))
    scores = pa.table({name: to_column(result) for name, result in results.items()})
    pq.write_table(scores, target / f"part-{row_group:06}.parquet")
    return len(batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--scheduler", help="a cluster's address; by default workers start on this machine")
    args = parser.parse_args()

    # Dask gives each core a task, so the model needs no threads of its own.
    model = ingot.compile(args.graph, threads=1)
    row_groups = range(pq.ParquetFile(args.source).num_row_groups)
    args.target.mkdir()
    with Client(args.scheduler) if args.scheduler else Client(dashboard_address=None) as client:
        shared = client.scatter(model, broadcast=True, hash=False)  # pickled once for all the tasks
        paths = {"source": args.source.absolute(), "target": args.target.absolute()}
        counts = client.gather(client.map(score, row_groups, model=shared, **paths))
    print(f"scored {sum(counts)} rows")


if __name__ == "__main__":
    main()
