// Style rules that live only in the CSSOM, and so are missing from the markup.

/** Sheets whose rules a script has had its hands on. Others keep their text, which loses nothing. */
const touchedSheets = new WeakSet();
/** The rules that scripts added to each sheet. @type {WeakMap<CSSStyleSheet, CSSRule[]>} */
const addedRules = new native.WeakMap();

function installStyles() {
  const sheets = CSSStyleSheet.prototype;
  for (const method of ['deleteRule', 'addRule', 'removeRule']) {
    wrap(sheets, method, (call, sheet) => (touchedSheets.add(sheet), call()));
  }
  wrap(sheets, 'insertRule', (call, sheet) => {
    const index = call();
    touchedSheets.add(sheet);
    if (sheet.href) addedRules.set(sheet, [...(addedRules.get(sheet) ?? []), sheet.cssRules[index]]);
    return index;
  });
  for (const name of ['cssRules', 'rules']) {
    const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(sheets, name));
    wrap(property, 'get', (call, sheet) => (touchedSheets.add(sheet), call()));
    Object.defineProperty(sheets, name, property);
  }
}

/**
 * @param {Iterable<CSSRule>} rules
 * @returns {string}
 */
function cssOf(rules) {
  return [...rules].map((rule) => rule.cssText).join('\n');
}

/**
 * @param {string} css
 * @returns {string} The same rules, unable to end the element that holds them.
 */
function safeCss(css) {
  return css.replace(/<\/(?=style)/gi, '<\\/');
}

/**
 * @param {CSSStyleSheet} sheet
 * @param {Iterable<CSSRule>} [rules]
 * @returns {string} A `style` element with these rules.
 */
function styleElement(sheet, rules = sheet.cssRules) {
  const media = sheet.media.mediaText && ` media="${escapeAttribute(sheet.media.mediaText)}"`;
  return sheet.disabled ? '' : `<style${media}>${safeCss(cssOf(rules))}</style>`;
}

/**
 * @param {HTMLStyleElement} style
 * @returns {string}
 */
function writeStyle(style) {
  const { sheet } = style;
  if (sheet?.disabled) return '';
  const css = sheet && touchedSheets.has(sheet) ? cssOf(sheet.cssRules) : (style.textContent ?? '');
  // Within SVG, a style element holds ordinary text.
  return `${startTag(style)}${style instanceof HTMLElement ? safeCss(css) : escapeText(css)}</style>`;
}

/**
 * @param {HTMLLinkElement} link
 * @returns {string}
 */
function writeLink(link) {
  const { sheet } = link;
  if (!sheet) return startTag(link);
  if (link.href.startsWith('blob:')) return styleElement(sheet);
  if (sheet.disabled) return '';
  const added = addedRules.get(sheet)?.filter((rule) => rule.parentStyleSheet);
  return startTag(link) + (added?.length ? styleElement(sheet, added) : '');
}
