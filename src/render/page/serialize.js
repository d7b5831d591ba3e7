// Writes the document out as a person sees it, without changing it.
//
// `outerHTML` is many times quicker than a walk, but knows nothing of shadow roots, form state or
// the CSSOM. So only the way down to such elements is walked, with a stack rather than by recursion.
// The result is made safe outside the page, where scripts cannot interfere.

const SPECIAL = new native.Set(['head', 'body', 'script', 'style', 'link', 'slot', 'input', 'textarea', 'option', 'pre']);
const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
/** Anything else in `head` would end it early for a parser, and the metadata after it would be lost. */
const METADATA = /^(base|link|meta|script|style|template|title)$/;

/** @type {Record<string, string>} */
const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/**
 * @param {string} text
 * @returns {string}
 */
function escapeText(text) {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character]);
}

/**
 * @param {string} text
 * @returns {string}
 */
function escapeAttribute(text) {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character]);
}

/**
 * @param {Element} element
 * @param {Record<string, string | boolean>} [state] Attributes to set, or with `false` to drop.
 * @returns {string}
 */
function startTag(element, state = {}) {
  let tag = `<${read.name(element)}`;
  for (const { name, value } of read.attributes(element)) {
    if (!Object.hasOwn(state, name)) tag += ` ${name}="${escapeAttribute(value)}"`;
  }
  for (const [name, value] of Object.entries(state)) {
    if (value !== false) tag += ` ${name}="${value === true ? '' : escapeAttribute(value)}"`;
  }
  return `${tag}>`;
}

/**
 * @param {Element} element
 * @returns {Record<string, string | boolean>} What it shows, where its attributes may say otherwise.
 */
function formState(element) {
  if (element instanceof HTMLOptionElement) return { selected: element.selected };
  if (!(element instanceof HTMLInputElement)) return {};
  if (/^(checkbox|radio)$/.test(element.type)) return { checked: element.checked };
  if (/^(password|file)$/.test(element.type)) return { value: false };
  return element.value === element.defaultValue ? {} : { value: element.value };
}

/**
 * @param {Element} script
 * @returns {string} A data block with its text kept inside it, or nothing for code.
 */
function writeScript(script) {
  const type = script.getAttribute('type')?.trim() ?? '';
  if (/^$|^module$|(java|ecma)script/i.test(type)) return '';
  const escaped = /json/i.test(type) ? '\\u003c' : '<\\';
  return `${startTag(script)}${(script.textContent ?? '').replace(/<(?=\/script|!--)/gi, escaped)}</script>`;
}

/**
 * Finds the elements that `outerHTML` would get wrong.
 * @param {Set<Node>} removed
 * @returns {{walked: Set<Node>, hidden: Set<Node>}} Those and their ancestors; and the ones that a
 *   shadow root's styles hide, which must stay hidden without them.
 */
function survey(removed) {
  const walked = new native.Set();
  const hidden = new native.Set();
  /** @type {(Document | ShadowRoot)[]} */
  const pending = [document];
  for (let root; (root = pending.pop()); ) {
    const elements = root.querySelectorAll('*');
    for (let index = 0; index < elements.length; index++) {
      const element = elements[index];
      const shadow = shadowRoots.get(element) ?? read.shadowRoot(element);
      if (shadow) {
        shadowRoots.set(element, shadow);
        pending.push(shadow);
      }
      if ((shadow || root !== document) && getComputedStyle(element).display === 'none') hidden.add(element);
      if (!shadow && !SPECIAL.has(read.name(element)) && !removed.has(element) && !hidden.has(element)) continue;
      for (let node = element; node && !walked.has(node); node = read.parent(node)) walked.add(node);
    }
  }
  return { walked, hidden };
}

/**
 * @param {Element} element
 * @returns {string | undefined} All of it, if it has no children to walk.
 */
function writeLeaf(element) {
  const name = read.name(element);
  const scoped = () => element.getRootNode() !== document;
  if (name === 'script') return writeScript(element);
  if (name === 'style') return scoped() ? '' : writeStyle(/** @type {HTMLStyleElement} */ (element));
  if (element instanceof HTMLLinkElement) return scoped() ? '' : writeLink(element);
  if (element instanceof HTMLTextAreaElement) return `${startTag(element)}${escapeText(element.value).replace(/^\n/, '\n\n')}</textarea>`;
  return undefined;
}

/**
 * @param {Element} root
 * @returns {Node[]} Its children. What a script put before the head would make a parser open the body early.
 */
function headFirst(root) {
  const { head } = document;
  const children = [...read.children(root)];
  return head ? [head, ...children.filter((child) => child !== head)] : children;
}

/**
 * @param {Element} [marked]
 * @returns {{html: string, end: number}} The doctype and the DOM; and where `marked` ends in it, or 0 if it is left out.
 */
function serialize(marked) {
  const removed = removedElements();
  const { walked, hidden } = survey(removed);
  for (let node = marked && read.parent(marked); node; node = node instanceof ShadowRoot ? node.host : read.parent(node)) walked.add(node);
  let end = 0;
  let html = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
  /** Nodes still to write, and the end tags between them. Null is the end of `marked`. @type {(Node | string | null)[]} */
  const stack = document.documentElement ? [document.documentElement] : [];
  for (let node; (node = stack.pop()) !== undefined; ) {
    if (node === null) {
      end = html.length;
    } else if (typeof node === 'string') {
      html += node;
    } else if (read.type(node) === Node.TEXT_NODE) {
      html += escapeText(/** @type {Text} */ (node).data);
    } else if (read.type(node) === Node.ELEMENT_NODE && !removed.has(node)) {
      const element = /** @type {Element} */ (node);
      if (element === marked) stack.push(null);
      const whole = walked.has(element) ? writeLeaf(element) : element.outerHTML;
      html += whole ?? open(element);
    }
  }
  return { html: html.toWellFormed(), end };

  /**
   * @param {Element} element
   * @returns {string} Its start tag. The rest of it goes on the stack.
   */
  function open(element) {
    const name = read.name(element);
    const unwrapped = name === 'slot' && !hidden.has(element) && element.getRootNode() !== document;
    if (!unwrapped && !VOID.test(name)) stack.push(`</${name}>`);
    if (element === document.body) stack.push(document.adoptedStyleSheets.map((sheet) => styleElement(sheet)).join(''));
    const children = element === document.documentElement ? headFirst(element) : shownChildren(element);
    for (let index = children.length; index--; ) {
      const child = children[index];
      if (element !== document.head || (child instanceof Element && METADATA.test(read.name(child)))) stack.push(child);
    }
    // A parser drops the first line break of a `pre`.
    if (name === 'pre' && children[0]?.nodeValue?.startsWith('\n')) stack.push('\n');
    return unwrapped ? '' : startTag(element, { ...formState(element), ...(hidden.has(element) && { hidden: true }) });
  }
}
