// What the page says of itself in tags.

import { isWeb } from './controls.js';
import { findAll, textOf } from './tree.js';
export { statusTag, readClaims, readRefreshTag };

const LONGEST_HEADING = 200;

/** @returns {number | null} The last status tag's. `html/clean.rs` reads the same tags from the capture. */
function statusTag() {
  const tag = findAll('meta[name=prerender-status-code i], meta[name="render:status_code" i]').at(-1);
  return Number(/^\s*(\d{3})\s*$/.exec(tag?.getAttribute('content') ?? '')?.[1]) || null;
}

/** @returns {{statusTag: number | null, robots: string[], headings: string[]}} The ways in which a page says "not found". */
function readClaims() {
  const robots = findAll('meta[name=robots i]').map((tag) => tag.getAttribute('content') ?? '');
  // The very first heading is often the site's name.
  const first = ['h1, h2, h3', ':is(main, [role=main]) :is(h1, h2, h3)'].map((selector) => findAll(selector).find((heading) => heading.checkVisibility()));
  const headings = [document.title, ...first.map(textOf)].map((text) => text.slice(0, LONGEST_HEADING));
  return { statusTag: statusTag(), robots, headings };
}

/** @returns {{delay: number, url: string} | null} Where a refresh tag leads, and after how many milliseconds. */
function readRefreshTag() {
  const content = document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute('content') ?? '';
  const [, seconds, , target] = /^\s*(\d+)[\d.]*\s*[;, ]\s*(?:url\s*=\s*)?(['"]?)(.+?)\2\s*$/i.exec(content) ?? [];
  const url = target && URL.parse(target, document.baseURI);
  return url && isWeb(url) ? { delay: Number(seconds) * 1000, url: url.href } : null;
}
