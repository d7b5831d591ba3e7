// Judges the soak and prints its table.

import { median } from '../results.js';

/** @typedef {{ measure: string, found: string, allowed: string, passed?: boolean }} Row */
/** @typedef {import('./family.js').Usage} Usage */
/** @typedef {{ progress: number, usage: Usage }} Sample `progress` runs from 0 to 1. */

/** @type {[key: keyof Usage, measure: string, factor: number, slack: number][]} */
const TOLERANCES = [
  ['memory', "Snapfront's memory, MiB", 1.25, 4],
  ['descriptors', "Snapfront's descriptors", 1, 10],
  ['threads', "Snapfront's threads", 1, 4],
  ['processes', "Chrome's processes, zombies included", 1, 4],
  ['chromeMemory', "Chrome's memory, MiB", 1.5, 50],
];

/**
 * @param {string} measure
 * @param {unknown[]} cases
 * @returns {Row}
 */
export function none(measure, cases) {
  return { measure, found: String(cases.length), allowed: '0', passed: cases.length === 0 };
}

/**
 * Compares the last tenth with the first. A tenth without a sample fails.
 * @param {Sample[]} samples
 * @returns {Row[]}
 */
export function growth(samples) {
  const tenths = [samples.filter(({ progress }) => progress <= 0.1), samples.filter(({ progress }) => progress >= 0.9)];
  return TOLERANCES.map(([key, measure, factor, slack]) => {
    const [first, last] = tenths.map((tenth) => median(tenth.map(({ usage }) => usage[key])));
    const limit = first * factor + slack;
    const allowed = `${limit.toFixed(0)} (${factor === 1 ? '' : `${factor}x `}first + ${slack})`;
    return { measure, found: `${first.toFixed(0)}, then ${last.toFixed(0)}`, allowed, passed: last <= limit };
  });
}

/** @param {Row[]} rows */
export function print(rows) {
  const heading = ['Measure', 'Found', 'Allowed', 'Verdict'];
  const body = rows.map(({ measure, found, allowed, passed }) => [measure, found, allowed, passed === false ? 'FAILED' : passed ? 'ok' : '']);
  const widths = heading.map((title, column) => Math.max(title.length, ...body.map((cells) => cells[column].length)));
  for (const cells of [heading, widths.map((width) => '-'.repeat(width)), ...body]) {
    console.log(`| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
  }
}

/**
 * Counts failed renders by the cause in snapfront's log, those that an old snapshot stood in for included.
 * @param {string} log
 * @returns {Row[]}
 */
export function loggedCauses(log) {
  const causes = [...log.matchAll(/failed render:.* cause="([\w-]+)"/g)].map(([, cause]) => cause);
  return [...new Set(causes)].sort().map((cause) => ({
    measure: `Failed renders in the log: ${cause}`,
    found: String(causes.filter((other) => other === cause).length),
    allowed: '',
  }));
}
