// Counts the renders of replicas that share a Redis and race for the same pages; see docs/performance.md.

import { HOST, freePort, get, startOrigin } from '../loopback.js';
import { start, stop, untilReady } from '../processes.js';
import { figure } from '../results.js';
import { startSnapfront } from '../snapfront.js';

const FLEET_SIZES = [1, 2, 4];
const PAGES = 500;
const CLIENTS_PER_REPLICA = 4;
const SHOWN_FAILURES = 5;
const COUNTED_PATH = '/pages';
const WARM_UP_PATH = '/warm-up';
const DOCUMENT = `<!doctype html><title>Fleet</title><h1></h1>
<script>document.querySelector('h1').textContent = 'Page ' + location.hash.slice('#!/'.length);</script>`;

/** @typedef {import('../results.js').Row} Row */

/**
 * @param {import('../run.js').Options} options
 * @returns {Promise<Row[]>}
 */
export async function run({ binary }) {
  const redis = await startRedis();
  const rows = [];
  for (const size of FLEET_SIZES) rows.push(...(await race(binary, redis, size)));
  return rows;
}

/** @returns {Promise<string>} Its URL. */
async function startRedis() {
  const port = await freePort();
  const started = await start('redis-server', ['--bind', HOST, '--port', String(port), '--save', '']);
  await untilReady(started, async () => /ready to accept connections/i.test(started.output()));
  return `redis://${HOST}:${port}`;
}

/** Each origin is another site to Redis, so a fleet finds nothing that an earlier one stored. */
async function startSite() {
  let renders = 0;
  const url = await startOrigin((request, response) => {
    if (request.url === COUNTED_PATH) renders += 1;
    response.writeHead(200, { 'Content-Type': 'text/html', 'Cache-Control': 'no-store' }).end(DOCUMENT);
  });
  return { url, renders: () => renders };
}

/**
 * @param {string} binary
 * @param {string} redis
 * @param {number} size
 * @returns {Promise<Row[]>}
 */
async function race(binary, redis, size) {
  const site = await startSite();
  const replicas = [];
  while (replicas.length < size) {
    const replica = await startSnapfront(binary, ['--origin', site.url], { SNAPFRONT_CACHE_REDIS: redis });
    const fault = await faultIn(replica.url + WARM_UP_PATH, replicas.length);
    if (fault) throw new Error(`A replica cannot render: ${fault}. Run snapfront check to see why.`);
    replicas.push(replica);
  }

  const began = performance.now();
  const faults = (await Promise.all(replicas.map(({ url }) => crawl(url)))).flat();
  const seconds = (performance.now() - began) / 1000;
  await Promise.all(replicas.map(({ child }) => stop(child)));

  faults.slice(0, SHOWN_FAILURES).forEach((fault) => console.error(fault));
  const fleet = size === 1 ? '1 replica' : `${size} replicas`;
  const asked = size * PAGES;
  return [
    { measure: `${fleet}, renders`, ours: String(site.renders()), peer: '', passed: site.renders() === PAGES },
    { measure: `${fleet}, answers right`, ours: `${asked - faults.length} of ${asked}`, peer: '', passed: faults.length === 0 },
    { measure: `${fleet}, time`, ours: figure(seconds, ' s', 1), peer: '' },
  ];
}

/**
 * Asks one replica for every page, in the order in which the others are asked.
 * @param {string} replica
 * @returns {Promise<string[]>} A line for each wrong answer.
 */
async function crawl(replica) {
  /** @type {string[]} */
  const faults = [];
  let next = 0;
  const client = async () => {
    while (next < PAGES) {
      const fault = await faultIn(replica + COUNTED_PATH, next++);
      if (fault) faults.push(fault);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS_PER_REPLICA }, client));
  return faults;
}

/**
 * @param {string} documentUrl
 * @param {number} page
 * @returns {Promise<string | undefined>} What is wrong with that page's snapshot, if anything.
 */
async function faultIn(documentUrl, page) {
  const url = `${documentUrl}?_escaped_fragment_=/${page}`;
  try {
    const { status, body } = await get(url);
    if (status !== 200) return `${url} answered ${status}`;
    return body.includes(`<h1>Page ${page}</h1>`) ? undefined : `${url} lacks its heading`;
  } catch (error) {
    return `${url} gave no answer (${error})`;
  }
}
