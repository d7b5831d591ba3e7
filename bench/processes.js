// Starts processes, waits until they are ready, and stops them by id.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const START_DEADLINE_MS = 30_000;
const STOP_DEADLINE_MS = 5_000;
const KEPT_OUTPUT = 2_000;

/** @typedef {import('node:child_process').ChildProcess} Child */
/** @typedef {{ child: Child, output: () => string }} Started */

/** @type {Set<Child>} */
const running = new Set();

/**
 * Starts a program in a process group of its own, so that its children can be stopped with it.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<Started>}
 */
export async function start(program, args, options = {}) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options, detached: true });
  await once(child, 'spawn');
  running.add(child);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on('data', (chunk) => (output = (output + chunk).slice(-KEPT_OUTPUT)));
  }
  return { child, output: () => output };
}

/**
 * Polls until `isReady` resolves to true. A rejection means "not yet".
 * @param {Started} started
 * @param {() => Promise<boolean>} isReady
 */
export async function untilReady({ child, output }, isReady) {
  const deadline = performance.now() + START_DEADLINE_MS;
  while (!(await isReady().catch(() => false))) {
    if (hasExited(child) || performance.now() > deadline) {
      throw new Error(`${child.spawnargs.join(' ')} did not become ready. Its last output:\n${output()}`);
    }
    await sleep(50);
  }
}

/** @param {Child} child */
export async function stop(child) {
  if (!hasExited(child)) {
    signalGroup(child, 'SIGTERM');
    await Promise.race([once(child, 'exit'), sleep(STOP_DEADLINE_MS, undefined, { ref: false })]);
  }
  signalGroup(child, 'SIGKILL');
  running.delete(child);
}

export async function stopAll() {
  await Promise.all([...running].map(stop));
}

/** @param {Child} child */
function hasExited(child) {
  return child.exitCode !== null || child.signalCode !== null;
}

/**
 * @param {Child} child
 * @param {NodeJS.Signals} signal
 */
function signalGroup(child, signal) {
  try {
    process.kill(-Number(child.pid), signal);
  } catch {
    // The whole group has ended already.
  }
}

// The terminal's signals do not reach other process groups.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stopAll().then(() => process.exit(2)));
process.on('exit', () => running.forEach((child) => signalGroup(child, 'SIGKILL')));
