// Snapfront and the processes that descend from it, as Linux's /proc shows them.

import { readFileSync, readdirSync } from 'node:fs';

/** @typedef {{ pid: number, parent: number, identity: string, zombie: boolean }} Process */
/** @typedef {Record<'memory' | 'descriptors' | 'threads' | 'processes' | 'chromeMemory', number>} Usage */

/**
 * Empty once the process has ended.
 * @param {number | string} pid
 * @param {string} file
 */
function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/**
 * @param {number} pid
 * @param {string} field
 */
function status(pid, field) {
  return Number(read(pid, 'status').match(new RegExp(`^${field}:\\s*(\\d+)`, 'm'))?.[1] ?? 0);
}

/** @returns {Process[]} */
function everyProcess() {
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    const stat = read(pid, 'stat');
    if (!stat) return [];
    const fields = stat.slice(stat.lastIndexOf(') ') + 2).split(' ');
    // Ids are reused, so the start time is part of the identity.
    return { pid: Number(pid), parent: Number(fields[1]), identity: `${pid}@${fields[19]}`, zombie: fields[0] === 'Z' };
  });
}

/**
 * @param {Process[]} processes
 * @param {number} ancestor
 * @returns {Process[]}
 */
function descendants(processes, ancestor) {
  return processes.filter(({ parent }) => parent === ancestor).flatMap((child) => [child, ...descendants(processes, child.pid)]);
}

/** @param {number} pid */
function role(pid) {
  const command = read(pid, 'cmdline');
  if (command.includes('NetworkService')) return 'network';
  return command.match(/--type=([a-z]+)/)?.[1] ?? 'browser';
}

export class Family {
  #pid;
  /** @type {Set<string>} */
  #seen = new Set();

  /** @param {number} pid Snapfront's. */
  constructor(pid) {
    this.#pid = pid;
  }

  /** Those that descend from snapfront now and have not ended. */
  living() {
    return descendants(everyProcess(), this.#pid).filter(({ zombie }) => !zombie).map(({ pid }) => ({ pid, role: role(pid) }));
  }

  /** Those that were ever seen to descend from snapfront and still exist, orphans and zombies included. */
  remaining() {
    const processes = everyProcess();
    for (const { identity } of descendants(processes, this.#pid)) this.#seen.add(identity);
    return processes.filter(({ identity }) => this.#seen.has(identity));
  }

  /** @returns {Usage} Memory is in MiB. */
  usage() {
    const chrome = this.remaining();
    return {
      memory: status(this.#pid, 'VmRSS') / 1024,
      descriptors: readdirSync(`/proc/${this.#pid}/fd`).length,
      threads: status(this.#pid, 'Threads'),
      processes: chrome.length,
      chromeMemory: chrome.reduce((sum, { pid }) => sum + status(pid, 'RssAnon'), 0) / 1024,
    };
  }
}
