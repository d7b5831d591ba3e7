// Medians, and the table of results with their floors.

/**
 * @typedef {object} Row
 * @property {string} measure
 * @property {string} ours Snapfront's figure, with its unit.
 * @property {string} peer The figure that it is compared with.
 * @property {number} [ratio] How many times better snapfront is.
 * @property {number} [floor] The least ratio that passes.
 * @property {boolean} [passed] The verdict of a row that has no ratio.
 */

/**
 * NaN when there are no values.
 * @param {number[]} values
 */
export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * A ratio that could not be measured misses its floor.
 * @param {Row} row
 */
export function missed({ ratio = NaN, floor, passed }) {
  return passed === false || (floor !== undefined && !(ratio >= floor));
}

/**
 * @param {number} value
 * @param {string} unit
 * @param {number} [decimals]
 */
export function figure(value, unit, decimals = 0) {
  return Number.isFinite(value) ? value.toFixed(decimals) + unit : '-';
}

/** @param {Row} row */
function verdict(row) {
  if (missed(row)) return 'MISSED';
  return row.passed || row.floor !== undefined ? 'ok' : '';
}

/**
 * Prints Markdown that is also aligned for a terminal.
 * @param {Row[]} rows
 */
export function printTable(rows) {
  const heading = ['Measure', 'snapfront', 'Peer', 'Ratio', 'Floor', 'Verdict'];
  const body = rows.map((row) => [
    row.measure,
    row.ours,
    row.peer,
    row.ratio === undefined ? '' : figure(row.ratio, 'x', 2),
    row.floor === undefined ? '' : `${row.floor}x`,
    verdict(row),
  ]);
  const widths = heading.map((title, column) => Math.max(title.length, ...body.map((cells) => cells[column].length)));
  for (const cells of [heading, widths.map((width) => '-'.repeat(width)), ...body]) {
    console.log(`| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
  }
}
