// Renders many pages while Chrome and the origin fail at random; see docs/performance.md.
// Exits with 1 when a check fails, and with 2 when the soak cannot run.

import { once } from 'node:events';
import { mkdirSync, mkdtempSync, openSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { HOST, freePort, get } from './loopback.js';
import { start, stopAll, untilReady } from './processes.js';
import { HAS_PROC } from './proxy/system.js';
import { Family } from './soak/family.js';
import { Load, RULES } from './soak/load.js';
import { growth, loggedCauses, none, print } from './soak/report.js';
import { Site, VISITOR_PATH } from './soak/site.js';

const BINARY = process.env.SNAPFRONT || fileURLToPath(new URL('../target/release/snapfront', import.meta.url));
const LOG = fileURLToPath(new URL('../target/bench/soak.log', import.meta.url));
const SAMPLE_MS = 500;
const STOP_DEADLINE_MS = 30_000;
/** Time for init to collect the processes that snapfront ended as it left. */
const REAP_MS = 2_000;
const SHOWN_FAILURES = 10;

/** @typedef {import('./processes.js').Child} Child */

/**
 * @param {string} name
 * @param {number} usual
 */
function wholeNumber(name, usual) {
  const value = Number(process.env[name] || usual);
  if (Number.isInteger(value) && value > 0) return value;
  throw new Error(`${name} is "${process.env[name]}". Set it to a whole number from 1 up.`);
}

/**
 * @param {Site} site
 * @param {string} folder For the settings and Chrome's profiles.
 */
async function serve(site, folder) {
  const address = `${HOST}:${await freePort()}`;
  const settings = join(folder, 'snapfront.toml');
  writeFileSync(settings, `origin = "http://${HOST}:${site.port}"\nrender = { timeout = "4s", third_party = "none" }\n${RULES}\n`);
  mkdirSync(dirname(LOG), { recursive: true });
  const log = openSync(LOG, 'w');
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('SNAPFRONT'));
  const { child } = await start(BINARY, ['serve', '--config', settings, '--listen', address], {
    env: { ...Object.fromEntries(inherited), TMPDIR: folder },
    stdio: ['ignore', log, log],
  });
  const url = `http://${address}`;
  await untilReady({ child, output: () => `see ${LOG}` }, () => get(url + VISITOR_PATH).then(() => true));
  return { url, child };
}

/**
 * Signals snapfront alone, since ending Chrome is its job.
 * @param {Child} child
 * @returns {Promise<boolean>} Whether it ran until now, and then exited with 0.
 */
async function stopsCleanly(child) {
  if (!child.kill('SIGTERM')) return false;
  await Promise.race([once(child, 'exit'), sleep(STOP_DEADLINE_MS, undefined, { ref: false })]);
  return child.exitCode === 0;
}

/**
 * @param {Site} site
 * @param {string} folder
 * @returns {Promise<import('./soak/report.js').Row[]>}
 */
async function soak(site, folder) {
  if (!HAS_PROC) throw new Error('The soak reads /proc. Run it on Linux.');
  const [renders, minutes, seed] = [wholeNumber('RENDERS', 10_000), wholeNumber('MINUTES', 20), wholeNumber('SEED', 1)];
  console.log(`Soaking for ${renders} renders, with seed ${seed}. Snapfront logs to ${LOG}\n`);
  await site.open();
  const { url, child } = await serve(site, folder);
  const family = new Family(Number(child.pid));
  const over = new AbortController();
  const load = new Load(url, site, family, over.signal);
  await load.pin();

  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;
  /** @type {import('./soak/report.js').Sample[]} */
  const samples = [];
  const watch = async () => {
    while (child.exitCode === null && child.signalCode === null) {
      samples.push({ progress: site.renders / renders, usage: family.usage() });
      if (site.renders >= renders || seconds() >= minutes * 60) break;
      await sleep(SAMPLE_MS, undefined, { signal: over.signal });
    }
  };
  await Promise.all([watch(), load.run(String(seed))].map((task) => task.finally(() => over.abort())));
  const reached = samples.some(({ progress }) => progress >= 1);
  const found = `${site.renders} in ${seconds().toFixed(0)} s`;

  family.remaining();
  const stopped = await stopsCleanly(child);
  await sleep(REAP_MS);
  const { wrong, lost, visitor } = load.failures;
  for (const cases of [wrong, lost, visitor]) cases.slice(0, SHOWN_FAILURES).forEach((line) => console.error(line));
  return [
    { measure: 'Renders', found, allowed: `${renders} or more in ${minutes} min`, passed: reached },
    none('Wrong or empty answers', wrong),
    none('Good snapshots lost', lost),
    none('Visitor requests failed while the origin was up', visitor),
    ...growth(samples),
    { measure: 'Exit on SIGTERM', found: String(child.exitCode ?? child.signalCode ?? 'none'), allowed: '0', passed: stopped },
    none('Processes left after the stop', family.remaining()),
    none('Profile folders left after the stop', readdirSync(folder).filter((name) => name.startsWith('snapfront-chrome-'))),
    ...[...load.events].sort().map(([measure, count]) => ({ measure, found: String(count), allowed: '' })),
    ...loggedCauses(readFileSync(LOG, 'utf8')),
  ];
}

const site = new Site();
const folder = mkdtempSync(join(tmpdir(), 'soak-'));
try {
  const rows = await soak(site, folder);
  print(rows);
  if (rows.some(({ passed }) => passed === false)) process.exitCode = 1;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
} finally {
  await stopAll();
  site.close();
  rmSync(folder, { recursive: true, force: true });
}
