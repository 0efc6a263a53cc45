/**
 * Three significant digits, or as many decimals as tell apart times that are `step` apart.
 * @param {number} ns
 * @param {number} [step]
 */
export function formatTime(ns, step) {
  if (ns === 0) return "0";
  const [unit, size] = ns < 1e5 ? ["µs", 1e3] : ns < 1e10 ? ["ms", 1e6] : ["s", 1e9];
  const decimals = -Math.floor(Math.log10((step ?? ns / 100) / size) + 1e-9);
  return `${(ns / size).toFixed(Math.min(Math.max(decimals, 0), Math.log10(size)))} ${unit}`;
}

/** @param {number} bytes At least 1. */
export function formatSize(bytes) {
  const power = Math.floor(Math.log2(bytes) / 10);
  const unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power];
  return `${Number((bytes / 1024 ** power).toPrecision(4))} ${unit}`;
}

/**
 * A new element. Strings become text, never markup.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const result = document.createElement(tag);
  result.className = className;
  result.append(...children);
  return result;
}

/** @param {string} colour */
export function swatch(colour) {
  const result = element("span", "swatch");
  result.style.background = colour;
  return result;
}

/** @param {string} id An element that the page always has. */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}
