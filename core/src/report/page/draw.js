/** @import { Bar, Data, Panel, Track } from "./data.js" */
/** @import { View } from "./view.js" */
import { detailsOf, firstWhere } from "./data.js";
import { formatTime } from "./format.js";
import { AXIS_HEIGHT, HEADING_HEIGHT } from "./view.js";

/** Bars that crowd into this many pixels become one column, which bounds the work of a frame. */
const CELL = 3;
const ON_BAR = "#10151c";
/** The opacity of the bars around a selection. */
const FADED = 0.3;

/**
 * A bar's label. Two numbers side by side would read as one, as in "output 0 0".
 * @param {string} name
 * @param {number} chunk
 */
function withChunk(name, chunk) {
  return /\d$/.test(name) ? `${name}, chunk ${chunk}` : `${name} ${chunk}`;
}

/** Draws one frame. */
export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Data} data
   * @param {View} view
   */
  constructor(canvas, data, view) {
    this.data = data;
    this.view = view;
    const ratio = devicePixelRatio;
    const [width, height] = [Math.round(view.width * ratio), Math.round(view.height * ratio)];
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      canvas.style.height = `${view.height}px`;
    }
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.pen.clearRect(0, 0, view.width, view.height);
    this.pen.textBaseline = "middle";
    const style = getComputedStyle(canvas);
    this.family = style.fontFamily;
    this.ink = style.getPropertyValue("--ink");
    this.muted = style.getPropertyValue("--muted");
    this.line = style.getPropertyValue("--line");
    this.lane = style.getPropertyValue("--lane");
    this.warning = style.getPropertyValue("--warning");
  }

  /**
   * @param {Bar | null} hovered
   * @param {Bar | null} selected
   * @param {Bar[]} causes What `selected` waited on.
   */
  paint(hovered, selected, causes) {
    const { pen, view } = this;
    for (const panel of view.panels) this.rows(panel);
    this.axis();
    for (const panel of view.panels) this.heading(panel);

    pen.save();
    pen.beginPath();
    pen.rect(view.left, 0, view.right - view.left, view.height);
    pen.clip();
    pen.font = `11px ${this.family}`;
    pen.textAlign = "left";
    for (const track of view.panels.flatMap((panel) => panel.tracks)) {
      pen.globalAlpha = track.run === selected?.track.run ? FADED : 1;
      this.track(track);
    }
    pen.globalAlpha = 1;
    if (selected) {
      for (const bar of [...causes, selected]) this.bar(bar);
      for (const cause of causes) this.arrow(cause, selected);
      this.outline(selected, 2);
    }
    if (hovered) this.outline(hovered, 1);
    pen.restore();
  }

  /**
   * Writes as much of `text` as fits in `room`, and returns its width.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {string} colour
   */
  text(text, x, y, colour, room = Infinity) {
    /** @param {string} part */
    const widthOf = (part) => this.pen.measureText(part).width;
    if (widthOf(text) > room) {
      const letters = [...text];
      /** @param {number} count */
      const cut = (count) => `${letters.slice(0, count).join("")}…`;
      text = cut(firstWhere(1, letters.length, (count) => widthOf(cut(count)) > room) - 1);
    }
    this.pen.fillStyle = colour;
    this.pen.fillText(text, x, y);
    return widthOf(text);
  }

  axis() {
    const { pen, view } = this;
    const least = 96 * view.scale;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((multiple) => multiple * decade >= least) ?? 10);
    pen.font = `11px ${this.family}`;
    pen.textAlign = "center";
    for (let i = Math.ceil(view.start / step); i * step <= view.start + view.span; ++i) {
      const x = Math.round(view.x(i * step));
      this.text(formatTime(i * step, step), x, 9, this.muted);
      pen.fillStyle = this.line;
      pen.fillRect(x, AXIS_HEIGHT - 6, 1, 6);
      for (const { rows } of view.panels) {
        const last = rows.at(-1);
        if (last) pen.fillRect(x, rows[0].top, 1, last.top + last.height - rows[0].top);
      }
    }
    pen.fillRect(view.left, AXIS_HEIGHT - 1, view.right - view.left, 1);
  }

  /** @param {Panel} panel */
  heading({ run, top }) {
    const { pen, view } = this;
    const y = top + HEADING_HEIGHT - 14;
    pen.textAlign = "right";
    pen.font = `11px ${this.family}`;
    this.text("busy", view.width, y, this.muted);
    pen.textAlign = "left";
    pen.font = `600 14px ${this.family}`;
    let x = run.label ? this.text(run.label, 0, y, this.ink, view.width / 3) + 10 : 0;
    pen.font = `14px ${this.family}`;
    x += this.text(formatTime(run.length), x, y, this.ink) + 10;
    pen.font = `12px ${this.family}`;
    this.text(run.note, x, y, run.simulated ? this.warning : this.muted, view.right - x);
  }

  /** @param {Panel} panel */
  rows({ rows }) {
    const { pen, view } = this;
    pen.font = `12px ${this.family}`;
    for (const { label, busy, top, height } of rows) {
      pen.fillStyle = this.lane;
      pen.fillRect(view.left, top, view.right - view.left, height);
      if (height < 10) continue;
      pen.textAlign = "left";
      this.text(label, 0, top + height / 2, this.muted, view.left - 10);
      pen.textAlign = "right";
      this.text(`${Math.round(100 * busy)}%`, view.width, top + height / 2, this.muted);
    }
  }

  /** @param {Track} track */
  track(track) {
    const { view } = this;
    const cell = CELL * view.scale;
    let index = track.reaching(view.start);
    while (index < track.size && track.start[index] <= view.start + view.span) {
      // Cells are fixed in time, so that columns do not shimmer while panning.
      const from = Math.floor(track.start[index] / cell) * cell;
      let next = firstWhere(index + 1, track.size, (i) => track.start[i] >= from + cell);
      if (next > index + 1 && track.end[next - 1] - track.start[next - 1] > cell) --next;
      if (next - index > 2) this.column(track, index, next, from);
      else for (let i = index; i < next; ++i) this.bar({ track, index: i });
      index = next;
    }
  }

  /**
   * Stacks the bars from `first` below `last`, as high as they are busy.
   * @param {Track} track
   * @param {number} first
   * @param {number} last
   * @param {number} time Where their cell starts.
   */
  column(track, first, last, time) {
    const { pen, view } = this;
    const whole = Math.max(CELL * view.scale, track.end[last - 1] - track.start[first]);
    let y = track.top + track.height;
    for (const { activity, before } of track.totals) {
      const share = (before[last] - before[first]) / whole;
      if (share === 0 && activity !== track.activity[first]) continue;
      const height = Math.min(Math.max(share * track.height, 1), y - track.top);
      y -= height;
      pen.fillStyle = this.data.activities[activity].colour;
      pen.fillRect(Math.round(view.x(time)), y, CELL, height);
    }
  }

  /** @param {Bar} bar */
  box({ track, index }) {
    // Far zoomed in, true coordinates are beyond the precision of a canvas.
    /** @param {number} time */
    const x = (time) => Math.min(Math.max(this.view.x(time), -20), this.view.width + 20);
    const left = x(track.start[index]);
    const width = x(track.end[index]) - left;
    return {
      left,
      width: width > 3 ? width - 1 : Math.max(width, 1),
      top: track.top,
      height: track.height,
    };
  }

  /** @param {Bar} bar */
  bar(bar) {
    const { pen, data } = this;
    const { left, width, top, height } = this.box(bar);
    const activity = bar.track.activity[bar.index];
    pen.fillStyle = data.activities[activity].colour;
    if (activity === data.blocked) {
      pen.fillRect(left, top + 0.4 * height, width, 0.2 * height);
    } else if (width < 14 || height < 12) {
      pen.fillRect(left, top, width, height);
    } else {
      pen.beginPath();
      pen.roundRect(left, top, width, height, 3);
      pen.fill();
      const { name, chunk } = detailsOf(data, bar);
      const x = Math.max(left, this.view.left) + 4;
      const room = left + width - x - 2;
      const labels = chunk === null ? [name] : [withChunk(name, chunk), `${chunk}`];
      const label = labels.find((text) => pen.measureText(text).width <= room);
      if (!label && room <= 40) return;
      // A faded bar is close to the page's colour, so its label takes the page's ink, unfaded.
      const opacity = pen.globalAlpha;
      pen.globalAlpha = 1;
      this.text(label ?? name, x, top + height / 2 + 0.5, opacity < 1 ? this.ink : ON_BAR, room);
      pen.globalAlpha = opacity;
    }
  }

  /**
   * @param {Bar} bar
   * @param {number} thickness
   */
  outline(bar, thickness) {
    const { pen } = this;
    const { left, top, width, height } = this.box(bar);
    pen.strokeStyle = this.ink;
    pen.lineWidth = thickness;
    pen.beginPath();
    pen.roundRect(left - 0.5, top - 0.5, width + 1, height + 1, 3);
    pen.stroke();
  }

  /**
   * @param {Bar} cause
   * @param {Bar} effect
   */
  arrow(cause, effect) {
    const { pen } = this;
    const [from, to] = [this.box(cause), this.box(effect)];
    const [x0, y0] = [from.left + from.width, from.top + from.height / 2];
    // The host's wait starts before its cause has ended.
    const x1 = Math.min(Math.max(to.left, x0), to.left + to.width);
    const y1 = to.top + to.height / 2;
    const bend = y0 === y1 ? 0 : 22;
    pen.strokeStyle = pen.fillStyle = this.ink;
    pen.lineWidth = 1.25;
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0 + bend, y0, x1 - 6 - bend, y1, x1 - 6, y1);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x1 - 7, y1 - 4);
    pen.lineTo(x1 - 7, y1 + 4);
    pen.fill();
  }
}
