// Style rules that live only in the CSSOM, and so are missing from the markup.

/** Sheets whose rules a script has had its hands on. Others keep their text, which loses nothing. */
const touchedSheets = new WeakSet();
/** The rules that scripts added to each sheet. @type {WeakMap<CSSStyleSheet, CSSRule[]>} */
const addedRules = new native.WeakMap();

function installStyles() {
  const sheets = CSSStyleSheet.prototype;
  for (const method of ['deleteRule', 'removeRule']) {
    wrap(sheets, method, (call, sheet) => (touchedSheets.add(sheet), call()));
  }
  wrap(sheets, 'insertRule', (call, sheet) => {
    const index = call();
    noteAddedRule(sheet, index);
    return index;
  });
  wrap(sheets, 'addRule', (call, sheet, [, , index]) => {
    const result = call();
    noteAddedRule(sheet, index ?? sheet.cssRules.length - 1);
    return result;
  });
  for (const name of ['cssRules', 'rules']) {
    const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(sheets, name));
    wrap(property, 'get', (call, sheet) => (touchedSheets.add(sheet), call()));
    Object.defineProperty(sheets, name, property);
  }
}

/**
 * @param {CSSStyleSheet} sheet
 * @param {number} index
 */
function noteAddedRule(sheet, index) {
  touchedSheets.add(sheet);
  if (!sheet.href) return;
  if (!addedRules.has(sheet)) addedRules.set(sheet, []);
  addedRules.get(sheet)?.push(sheet.cssRules[index]);
}

/**
 * @param {Iterable<CSSRule>} rules
 * @returns {string} Their text. Imports of a `blob:` are written out, after the other imports.
 */
function cssOf(rules) {
  const imports = [];
  const others = [];
  for (const rule of rules) {
    if (rule instanceof CSSImportRule && rule.href.startsWith('blob:')) others.push(importedCss(rule));
    else if (rule instanceof CSSImportRule || !others.length && rule instanceof CSSLayerStatementRule) imports.push(rule.cssText);
    else others.push(rule.cssText);
  }
  return [...imports, ...others].join('\n');
}

/**
 * @param {CSSImportRule} rule
 * @returns {string} The rules that it brings in, under its conditions.
 */
function importedCss({ styleSheet, layerName, media }) {
  let css = cssOf(styleSheet?.cssRules ?? []);
  if (layerName !== null) css = `@layer ${layerName} {\n${css}\n}`;
  return media.mediaText ? `@media ${media.mediaText} {\n${css}\n}` : css;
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
  const text = style.textContent ?? '';
  const css = sheet && (touchedSheets.has(sheet) || /@import[^;]{0,20}blob:/.test(text)) ? cssOf(sheet.cssRules) : text;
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
