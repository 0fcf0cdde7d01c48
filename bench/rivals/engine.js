// Runs SQL in DuckDB or ClickHouse, on one thread, for bench/column_stores.py.
//
// Usage: node engine.js duckdb|clickhouse PATH
//
// Each line of input is a statement as a JSON string.  Each line of output is an object with
// the statement's rows and the seconds of CPU time that it took.  An error ends the process.

import process from "node:process";
import { createInterface } from "node:readline";

/**
 * Runs a statement.  The function that it returns converts the result, which is not timed.
 * @typedef {(sql: string) => Promise<() => unknown[][]>} Engine
 */

/** @type {Record<string, (path: string) => Promise<Engine>>} */
const engines = {
  async duckdb(path) {
    const { DuckDBInstance } = await import("@duckdb/node-api");
    const options = { threads: "1", storage_compatibility_version: "latest" };
    const connection = await (await DuckDBInstance.create(path, options)).connect();
    return async (sql) => {
      const result = await connection.runAndReadAll(sql);
      return () => result.getRowsJson();
    };
  },

  async clickhouse(path) {
    const { Session } = await import("chdb");
    const session = new Session(path);
    session.query("SET max_threads = 1, max_insert_threads = 1");
    return async (sql) => {
      const text = session.query(sql, "JSONCompactEachRow");
      return () => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
    };
  },
};

const run = await engines[process.argv[2]](process.argv[3]);
for await (const line of createInterface({ input: process.stdin })) {
  const start = process.cpuUsage();
  const rows = await run(JSON.parse(line));
  const { user, system } = process.cpuUsage(start);
  process.stdout.write(`${JSON.stringify({ seconds: (user + system) / 1e6, rows: rows() })}\n`);
}
