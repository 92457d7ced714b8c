#!/usr/bin/env python3
"""Checks that DuckDB and a local Spark give the same answers on a Parquet data set as `kymo sql` gives on its traces.

Usage: check_parquet.py KYMO [TRACE...]      See docs/parquet.md.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from pyspark.sql import SparkSession

PAGE = Path(__file__).resolve().parent.parent / "docs" / "parquet.md"

# The first trace is converted again under each of these.
ODD_NAMES = ["007", "NULL", "2027-01-02", "__HIVE_DEFAULT_PARTITION__"]
ODD_NAMES += ["a b+c=d%2F'e*[f]#?.kymo", "café 試験.kymo", "run/x.kymo"]

# How each engine reads a field as text.
FIELD = {"kymo": "field(fields, '{}')", "DuckDB": "(fields ->> '{}')", "Spark": "get_json_object(fields, '$.{}')"}

QUERIES = [
    "SELECT * FROM traces",
    "SELECT * FROM tracks",
    "SELECT * FROM frames",
    "SELECT * FROM plots",
    "SELECT * FROM messages",
    "SELECT * FROM anomalies",
    "SELECT * FROM zones WHERE id % 1000000000000 < 500 OR status <> 'complete'",
    """SELECT trace, track, name, count(*) AS calls, sum(dur_ns) AS total, sum(self_ns) AS own,
              min(start_ns) AS earliest, max(depth) AS deepest, count(text) AS texts
       FROM zones GROUP BY trace, track, name""",
    """SELECT c.trace, p.name AS caller, c.name AS callee, count(*) AS calls
       FROM zones c JOIN zones p ON p.id = c.parent_id AND p.trace = c.trace GROUP BY c.trace, p.name, c.name""",
    "SELECT count(*) AS zones FROM zones WHERE trace = 'run/x.kymo'",
]


def rows_of(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


def start_spark(folder):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", LC_ALL="C.UTF-8")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.local.dir": str(folder / "spark"),
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def run_examples(spark):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL))
    duckdb.connect().sql(blocks["sql"]).show()
    exec(blocks["python"], {"spark": spark})


def check(program, traces, folder):
    def kymo(*words):
        return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE).stdout

    if not traces:
        kymo("demo", "-o", "demo.kymo", "--seconds", "2", "--no-view")
        traces = ["demo.kymo"]
    Path("run").mkdir()
    for name in ODD_NAMES:
        shutil.copy(traces[0], name)
    kymo("convert", *traces, "-o", "fleet.parquet")
    kymo("convert", *ODD_NAMES, "-o", "fleet.parquet")

    def ask_kymo(query):
        return json.loads(kymo("sql", "--format", "json", query, *traces, *ODD_NAMES))

    def ask_duckdb(query):
        result = duckdb.sql(query)
        return [dict(zip(result.columns, row)) for row in result.fetchall()]

    spark = start_spark(folder)
    run_examples(spark)
    others = {"DuckDB": ask_duckdb, "Spark": lambda query: [row.asDict() for row in spark.sql(query).collect()]}
    tables = [row["table_name"] for row in ask_kymo("SHOW TABLES") if row["table_name"] != "sites"]
    for table in tables:
        files = f"fleet.parquet/{table}/*/*.parquet"
        duckdb.sql(f"CREATE VIEW {table} AS FROM read_parquet('{files}', hive_partitioning = true)")
        spark.read.parquet(str(folder / "fleet.parquet" / table)).createOrReplaceTempView(table)

    questions = [dict.fromkeys(FIELD, query) for query in QUERIES]
    questions += [dict.fromkeys(FIELD, f"SELECT trace, count(*) AS n FROM {table} GROUP BY trace") for table in tables]
    samples = ask_kymo("SELECT max(fields) AS fields FROM zones WHERE fields IS NOT NULL GROUP BY name")
    for key, value in {key: value for row in samples for key, value in json.loads(row["fields"]).items()}.items():
        if key.isidentifier() and type(value) is int:
            query = "SELECT trace, name, sum(CAST({} AS BIGINT)) AS total FROM zones GROUP BY trace, name"
        elif key.isidentifier() and type(value) is not float:
            query = "SELECT {} AS value, count(*) AS n FROM zones GROUP BY 1"
        else:
            continue
        questions.append({engine: query.format(field.format(key)) for engine, field in FIELD.items()})

    differences = 0
    for question in questions:
        expected = rows_of(ask_kymo(question["kymo"]))
        print(f"{len(expected):7} rows  {' '.join(question['kymo'].split())[:100]}")
        for engine, ask in others.items():
            if (rows := rows_of(ask(question[engine]))) != expected:
                differences += 1
                print(f"  {engine} differs: {len(rows)} rows, such as {sorted(set(rows) ^ set(expected))[:2]}")
    print(f"{len(questions)} queries, DuckDB {duckdb.__version__} and Spark {spark.version}: {differences} differences")
    spark.stop()
    return differences == 0


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program, *traces = (os.path.abspath(path) for path in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(0 if check(program, traces, Path(folder)) else 1)


if __name__ == "__main__":
    main()
