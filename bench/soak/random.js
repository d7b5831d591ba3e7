// Seeded choices.

import { createHash } from 'node:crypto';

/** @typedef {() => number} Random From 0 up to, but not including, 1. */

/**
 * @param {string} seed
 * @returns {Random}
 */
export function seeded(seed) {
  let draws = 0;
  return () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
}

/**
 * @template T
 * @param {Random} random
 * @param {T[]} items
 */
export function pick(random, items) {
  return items[Math.floor(random() * items.length)];
}
