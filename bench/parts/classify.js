// Times how a user agent is classified, and counts its allocations; see docs/performance.md.

import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

import { figure, median } from '../results.js';

const SOURCE = fileURLToPath(new URL('../../examples/classify.rs', import.meta.url));
const PROGRAM = fileURLToPath(new URL('../../target/bench/classify', import.meta.url));
const LIMIT_NS = 1000;

/**
 * @param {import('../run.js').Options} options
 * @returns {Promise<import('../results.js').Row[]>}
 */
export async function run({ rounds }) {
  mkdirSync(dirname(PROGRAM), { recursive: true });
  execFileSync('rustc', ['--edition', '2024', '-O', '-o', PROGRAM, SOURCE], { stdio: 'inherit' });
  const outputs = Array.from({ length: rounds }, () => execFileSync(PROGRAM, { encoding: 'utf8' }));
  const lines = outputs.flatMap((output) => output.trim().split('\n')).map((line) => line.split('\t'));
  const times = [...new Set(lines.map(([name]) => name))].map((measure) => {
    const time = median(lines.filter(([name]) => name === measure).map(([, ns]) => Number(ns)));
    return { measure, ours: figure(time, ' ns', 0), peer: '', passed: time < LIMIT_NS };
  });
  const allocations = lines.reduce((sum, [, , count]) => sum + Number(count), 0);
  return [...times, { measure: 'Allocations', ours: String(allocations), peer: '', passed: allocations === 0 }];
}
