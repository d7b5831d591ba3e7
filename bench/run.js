// Runs the named parts of the benchmark, or all of them: node bench/run.js [PART...]
// Exits with 1 when a floor is missed, and with 2 when a part cannot run.

import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';

import { stopAll } from './processes.js';
import { printTable, missed } from './results.js';

/**
 * What each file in parts/ is given. It exports `run(options)`, which resolves to its rows.
 * @typedef {object} Options
 * @property {string} binary The snapfront to measure.
 * @property {number} rounds How often to repeat each measurement.
 */

const DEFAULT_ROUNDS = 3;

/** @returns {Options} */
function readOptions() {
  const rounds = Number(process.env.ROUNDS || DEFAULT_ROUNDS);
  if (!Number.isInteger(rounds) || rounds < 1) {
    throw new Error(`ROUNDS is "${process.env.ROUNDS}". Set it to a whole number from 1 up.`);
  }
  const built = new URL('../target/release/snapfront', import.meta.url);
  return { binary: process.env.SNAPFRONT || fileURLToPath(built), rounds };
}

/** @returns {string[]} */
function chosenParts() {
  const known = readdirSync(new URL('parts', import.meta.url)).map((file) => basename(file, '.js'));
  const named = process.argv.slice(2);
  const unknown = named.find((part) => !known.includes(part));
  if (unknown !== undefined) throw new Error(`There is no part "${unknown}". Choose from: ${known.join(', ')}.`);
  return named.length > 0 ? named : known;
}

try {
  const options = readOptions();
  for (const part of chosenParts()) {
    console.log(`\n## ${part} (CPUs: ${availableParallelism()}, rounds: ${options.rounds})\n`);
    const { run } = await import(`./parts/${part}.js`);
    const rows = await run(options).finally(stopAll);
    printTable(rows);
    if (rows.some(missed)) process.exitCode = 1;
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
