// Whether the page shows anything yet, and whether its scripts put it there.

/** This much text is content, wherever it came from. */
const FAIR_TEXT = 200;
/** A page that says no more than this, in few words, is still on its way. */
const PLACEHOLDER = /^\W*(loading|pleasewait|redirecting|chargement|cargando|carregando|laden|wirdgeladen|caricamento|загрузка|読み込み中|加载中|正在加载|載入中|로딩중?)(\W|\d|pleasewait)*$/i;
/** Things that a person sees, though they hold no text. */
const PICTURES = 'img, svg, canvas, video, iframe, frame, embed, object, input';

/** The shell's text without whitespace, once the renderer has sent it. @type {string | undefined} */
let shellText;
/** How much time had been skipped when content first showed. @type {number | undefined} */
let contentSince;
const measured = { size: 0, sizeAt: -1, contentAt: -1 };

/** @param {string} text */
function setShell(text) {
  shellText = text.replace(/\s+/g, '');
  measured.contentAt = -1;
}

/**
 * @returns {Generator<string>} Each piece of text that a person can see, without whitespace.
 */
function* visibleText() {
  const removed = removedElements();
  /** @type {[Node, Element][]} */
  const stack = document.body ? [[document.body, document.documentElement]] : [];
  for (let item; (item = stack.pop()); ) {
    const [node, parent] = item;
    if (read.type(node) === Node.TEXT_NODE) {
      const text = /** @type {Text} */ (node).data.replace(/\s+/g, '');
      if (text && getComputedStyle(parent).visibility === 'visible') yield text;
    } else if (read.type(node) === Node.ELEMENT_NODE && !removed.has(node)) {
      const element = /** @type {Element} */ (node);
      if (/^(noscript|script|style|iframe)$/.test(read.name(element)) || getComputedStyle(element).display === 'none') continue;
      const children = shownChildren(element);
      for (let index = children.length; index--; ) stack.push([children[index], element]);
    }
  }
}

/**
 * Reads only as far as it must.
 * @param {boolean} thorough Whether to read on through a long text, to learn if scripts added any.
 * @returns {{content: boolean, added: boolean, blank: boolean}}
 */
function glance(thorough) {
  let seen = '';
  let added = false;
  let cursor = 0;
  for (const text of visibleText()) {
    if (seen.length < FAIR_TEXT) seen += text;
    if (!added && shellText !== undefined) {
      cursor = shellText.indexOf(text, cursor);
      if (cursor < 0) cursor = shellText.indexOf(text);
      added = cursor < 0;
    }
    if (seen.length >= FAIR_TEXT && (added || !thorough)) break;
  }
  const placeholder = seen.length < FAIR_TEXT && PLACEHOLDER.test(seen);
  added &&= !placeholder;
  const blank = placeholder || (!seen && !findAll(PICTURES).length);
  return { content: added || seen.length >= FAIR_TEXT, added, blank };
}

/** @returns {boolean} Whether the page has shown content, now or before. */
function hasShownContent() {
  if (contentSince === undefined && measured.contentAt !== changes.any) {
    measured.contentAt = changes.any;
    if (glance(false).content) contentSince = skipped;
  }
  return contentSince !== undefined;
}

/** @returns {number} The amount of text. It grows as a page loads, and not as a clock ticks. */
function textSize() {
  if (measured.sizeAt !== changes.text) {
    measured.sizeAt = changes.text;
    measured.size = roots().reduce((sum, root) => sum + ((root === document ? root.body : root)?.textContent?.length ?? 0), 0);
  }
  return measured.size;
}
