/** @import { Bar, Panel } from "./data.js" */

export const AXIS_HEIGHT = 24;
export const HEADING_HEIGHT = 34;
const ROW_HEIGHT = 24;
/** Rows shrink to stay within this, since browsers limit the size of a canvas. */
const MOST_HEIGHT = 2400;
const SHORTEST_SPAN = 100;

/** Which stretch of time is shown, and where everything is on the canvas. */
export class View {
  width = 0;
  height = 0;
  /** The bars lie between these, and the labels outside. */
  left = 0;
  right = 1;
  /** @type {Panel[]} */
  panels = [];

  /** @param {number} length The longest run's. */
  constructor(length) {
    this.length = Math.max(length, SHORTEST_SPAN);
    this.start = 0;
    this.span = this.length;
  }

  /** Nanoseconds to a pixel. */
  get scale() {
    return this.span / (this.right - this.left);
  }

  /** @param {number} time */
  x(time) {
    return this.left + (time - this.start) / this.scale;
  }

  /** @param {number} x */
  time(x) {
    return this.start + (x - this.left) * this.scale;
  }

  /**
   * @param {Panel[]} panels
   * @param {number} width
   */
  arrange(panels, width) {
    this.panels = panels;
    this.width = width;
    this.left = Math.min(124, Math.round(width / 4));
    this.right = Math.max(width - 44, this.left + 1);

    /** @param {{tracks: unknown[]}} row */
    const wanted = (row) => Math.min(Math.max(ROW_HEIGHT, 8 * row.tracks.length), 4 * ROW_HEIGHT);
    const gap = 5;
    const total = panels.flatMap((p) => p.rows).reduce((sum, row) => sum + wanted(row) + gap, 0);
    const shrink = Math.min(1, MOST_HEIGHT / total);
    let y = AXIS_HEIGHT;
    for (const panel of panels) {
      panel.top = y;
      y += HEADING_HEIGHT;
      for (const row of panel.rows) {
        row.top = y;
        row.height = wanted(row) * shrink;
        row.tracks.forEach((track, i) => {
          const pitch = row.height / row.tracks.length;
          track.top = row.top + i * pitch;
          track.height = row.tracks.length > 1 && pitch > 3 ? pitch - 1 : pitch;
        });
        y += row.height + gap * shrink;
      }
    }
    this.height = Math.ceil(y);
  }

  /**
   * @param {number} start
   * @param {number} span
   */
  show(start, span) {
    this.span = Math.min(Math.max(span, SHORTEST_SPAN), this.length);
    this.start = Math.min(Math.max(start, 0), this.length - this.span);
  }

  /**
   * @param {number} factor Above 1 zooms in.
   * @param {number} x What stays in place.
   */
  zoom(factor, x) {
    const part = Math.min(Math.max((x - this.left) / (this.right - this.left), 0), 1);
    const span = Math.max(this.span / factor, SHORTEST_SPAN);
    this.show(this.start + part * (this.span - span), span);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show(this.start + pixels * this.scale, this.span);
  }

  /** @param {Bar} bar Is brought to the middle if it is out of sight. */
  reveal({ track, index }) {
    const [start, end] = [track.start[index], track.end[index]];
    if (end > this.start && start < this.start + this.span) return;
    this.show((start + end - this.span) / 2, this.span);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Bar | null}
   */
  barAt(x, y) {
    const track = this.panels
      .flatMap((panel) => panel.tracks)
      .find(({ top, height }) => y >= top && y < top + height + 1);
    if (!track || x < this.left || x > this.right) return null;
    const { index, distance } = track.nearest(this.time(x));
    return distance <= 3 * this.scale ? { track, index } : null;
  }
}
