// Starts the peer, prerender.

import { HOST, freePort } from '../loopback.js';
import { install } from '../packages.js';
import { start, untilReady } from '../processes.js';
import { REQUIRED_FLAGS } from './shell.js';

/** The plugins of the package's own server, which has no way to choose an interface. */
const SERVER = `
  const prerender = require('prerender');
  const server = prerender(JSON.parse(process.argv[1]));
  for (const plugin of ['sendPrerenderHeader', 'browserForceRestart', 'addMetaTags', 'removeScriptTags', 'httpHeaders']) {
    server.use(prerender[plugin]());
  }
  server.start();
`;

/**
 * @param {string} shell
 * @returns {Promise<string>} Its URL, to which a page's URL is appended as the path.
 */
export async function startPrerender(shell) {
  const options = {
    host: HOST,
    port: await freePort(),
    browserDebuggingPort: await freePort(),
    chromeLocation: shell,
    extraChromeFlags: REQUIRED_FLAGS,
  };
  const started = await start(process.execPath, ['-e', SERVER, JSON.stringify(options)], {
    cwd: install('prerender@5.21.6'),
  });
  await untilReady(started, async () => started.output().includes('Started Chrome'));
  return `http://${HOST}:${options.port}`;
}
