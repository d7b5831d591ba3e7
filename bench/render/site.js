// The pages that are rendered, the text that each must show, and their origin.

import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { extname, join } from 'node:path';

import { startOrigin } from '../loopback.js';
import { unpack } from '../packages.js';

/**
 * @typedef {object} Page
 * @property {string} name Also its folder on the origin.
 * @property {string} html
 * @property {Record<string, string>} [files] The files beside it, by name.
 * @property {string[]} [texts] What an app's home page shows. A small page shows `itemText` of its state.
 */

/** Keeps every renderer on the origin, whatever an app links to. */
const POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:";

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.json': 'application/json',
  '.md': 'text/markdown; charset=utf-8',
};

/** @param {string} state */
export const itemText = (state) => `Item ${state} is in stock.`;

/**
 * @param {string} name
 * @param {string} body
 * @returns {Page}
 */
function page(name, body) {
  return { name, html: `<!doctype html><html><head><title>${name}</title></head><body>${body}</body></html>` };
}

/**
 * @param {string} name
 * @param {string} steps The body of an async function.
 */
function smallPage(name, steps) {
  return page(name, `<main>Loading</main><script>
    const state = location.hash.slice(2);
    const load = (id) => fetch('/item?id=' + id).then((response) => response.json());
    const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const show = (text) => { document.querySelector('main').textContent = text; };
    (async () => { ${steps} })();
  </script>`);
}

export const SMALL_PAGES = [
  smallPage('one-request', 'show((await load(state)).text);'),
  smallPage('two-requests', 'const { id } = await load(state); show((await load(id)).text);'),
  smallPage('one-timer', "await wait(50); show('Item ' + state + ' is in stock.');"),
  smallPage('timer-and-request', 'await wait(20); show((await load(state)).text);'),
];

/**
 * Installs five third-party apps. Their texts come from documents that they fetch, never from their HTML.
 * @returns {Page[]}
 */
export function installApps() {
  const examples = unpack('@readme/oas-examples@8.2.2');
  const petstore = { 'api.json': join(examples, '3.0/json/petstore.json') };
  const operations = ['Finds Pets by status', 'Place an order for a pet', 'Delete user'];
  const docs = join(unpack('mithril@1.1.6'), 'docs');
  const swagger2 = join(unpack('swagger-ui@2.2.10'), 'dist');
  return [
    {
      name: 'swagger-ui-2',
      html: readFileSync(join(swagger2, 'index.html'), 'utf8').replace('url: url,', "url: 'api.json', validatorUrl: null,"),
      files: {
        ...filesIn(swagger2, readdirSync(swagger2, { recursive: true, encoding: 'utf8' }).filter(extname)),
        'api.json': join(examples, '2.0/json/petstore.json'),
      },
      texts: operations,
    },
    {
      ...page('swagger-ui-5', `<link rel="stylesheet" href="swagger-ui.css"><div id="ui"></div>
        <script src="swagger-ui-bundle.js"></script>
        <script>SwaggerUIBundle({ dom_id: '#ui', url: 'api.json', deepLinking: true, validatorUrl: null });</script>`),
      files: { ...filesIn(unpack('swagger-ui-dist@5.35.0'), ['swagger-ui.css', 'swagger-ui-bundle.js']), ...petstore },
      texts: operations,
    },
    {
      ...page('docsify', `<link rel="stylesheet" href="themes/pure.css"><div id="app"></div>
        <script>$docsify = { loadSidebar: 'nav-guides.md', homepage: 'index.md' };</script>
        <script src="docsify.min.js"></script>`),
      files: {
        ...filesIn(join(unpack('docsify@4.13.1'), 'lib'), ['docsify.min.js', 'themes/pure.css']),
        ...filesIn(docs, ['index.md', 'nav-guides.md']),
      },
      texts: ['modern client-side Javascript framework', 'Framework comparison'],
    },
    {
      ...page('redoc', '<redoc spec-url="api.json"></redoc><script src="bundles/redoc.standalone.js"></script>'),
      files: { ...filesIn(unpack('redoc@2.5.0'), ['bundles/redoc.standalone.js']), ...petstore },
      texts: operations,
    },
    {
      ...page('rapidoc', `<script type="module" src="dist/rapidoc-min.js"></script>
        <rapi-doc load-fonts="false" render-style="focused" spec-url="api.json"></rapi-doc>`),
      files: { ...filesIn(unpack('rapidoc@9.3.8'), ['dist/rapidoc-min.js']), ...petstore },
      texts: operations,
    },
  ];
}

/**
 * @param {string} folder
 * @param {string[]} names
 */
function filesIn(folder, names) {
  return Object.fromEntries(names.map((name) => [name, join(folder, name)]));
}

/**
 * Serves the pages from memory, with an ETag and no lifetime, so that a browser must ask for every file.
 * @param {Page[]} pages
 */
export function serve(pages) {
  /** @type {Map<string, { body: Buffer, headers: Record<string, string> }>} */
  const resources = new Map();
  /** @type {(path: string, extension: string, body: Buffer) => void} */
  const add = (path, extension, body) => {
    const etag = `"${createHash('sha256').update(body).digest('hex')}"`;
    const type = MEDIA_TYPES[extension] ?? 'application/octet-stream';
    resources.set(path, { body, headers: { etag, 'content-type': type, 'content-security-policy': POLICY } });
  };
  for (const { name, html, files = {} } of pages) {
    add(`/${name}/`, '.html', Buffer.from(html));
    for (const [file, source] of Object.entries(files)) add(`/${name}/${file}`, extname(file), readFileSync(source));
  }

  return startOrigin((request, response) => {
    const [path, query] = (request.url ?? '').split('?');
    const resource = resources.get(path);
    if (path === '/item') {
      const id = new URLSearchParams(query).get('id') ?? '';
      response.writeHead(200, { 'content-type': MEDIA_TYPES['.json'] }).end(JSON.stringify({ id, text: itemText(id) }));
    } else if (!resource) {
      response.writeHead(404).end();
    } else if (request.headers['if-none-match'] === resource.headers.etag) {
      response.writeHead(304, resource.headers).end();
    } else {
      response.writeHead(200, resource.headers).end(resource.body);
    }
  });
}
