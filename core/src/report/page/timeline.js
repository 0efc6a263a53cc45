/** @import { Bar, By, Data, Track } from "./data.js" */
/** @import { Cause } from "./inspector.js" */
import { Panel } from "./data.js";
import { Painter } from "./draw.js";
import { byId, element, formatTime, swatch } from "./format.js";
import { causesOf, describe, explain, keepInSight } from "./inspector.js";
import { View } from "./view.js";

/** The timeline's state, and what the mouse and the keyboard do to it. */
export class Timeline {
  canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
  /** @type {Bar | null} */
  hovered = null;
  /** @type {Bar | null} */
  selected = null;
  /** @type {Cause[]} */
  causes = [];
  /** @type {{x: number, moved: boolean} | null} */
  drag = null;
  /** @type {By} */
  by = "stream";
  drawPending = false;

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.view = new View(Math.max(...data.runs.map((run) => run.length)));
    this.panels = data.runs.map((run) => ({
      stream: new Panel(data, run, "stream"),
      engine: new Panel(data, run, "engine"),
    }));
    this.group("stream");

    const tracks = this.view.panels.flatMap((panel) => panel.tracks);
    const used = new Set(tracks.flatMap((track) => track.totals.map((total) => total.activity)));
    const legend = data.activities.filter((_, activity) => used.has(activity));
    byId("legend").append(
      ...legend.map(({ name, colour }) => element("li", "", swatch(colour), name)),
    );
    const runs = data.runs.map((run) => `${run.label} ${formatTime(run.length)}, ${run.note}`);
    this.canvas.ariaLabel = `Timeline of ${runs.join("; ")}`;
    this.listen();
  }

  listen() {
    const { canvas, view } = this;
    const buttons = {
      "by-stream": () => this.group("stream"),
      "by-engine": () => this.group("engine"),
      "zoom-in": () => this.zoom(2),
      "zoom-out": () => this.zoom(1 / 2),
      fit: () => view.show(0, view.length),
    };
    for (const [id, action] of Object.entries(buttons)) {
      byId(id).addEventListener("click", () => {
        action();
        this.redraw();
      });
    }
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.onKey(event));
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = { x: event.offsetX, moved: false };
    });
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("pointerup", (event) => {
      if (this.drag?.moved === false) this.select(view.barAt(event.offsetX, event.offsetY));
    });
    canvas.addEventListener("lostpointercapture", () => (this.drag = null));
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("dblclick", () => this.focusSelected());
    for (const type of ["scroll", "resize"]) addEventListener(type, () => this.placeInspector());
    new ResizeObserver(() => {
      view.arrange(view.panels, canvas.clientWidth);
      this.redraw();
    }).observe(canvas);
  }

  /** Draws once at the next frame, however often it is asked. */
  redraw() {
    if (this.drawPending) return;
    this.drawPending = true;
    requestAnimationFrame(() => {
      this.drawPending = false;
      const { view } = this;
      const causes = this.causes.map((cause) => cause.bar);
      new Painter(this.canvas, this.data, view).paint(this.hovered, this.selected, causes);
      const ends = [view.start, view.start + view.span];
      byId("range").textContent = ends
        .map((time) => formatTime(time, view.span / 100))
        .join(" to ");
    });
  }

  /** @param {By} by */
  group(by) {
    const { view, selected } = this;
    this.by = by;
    view.arrange(
      this.panels.map((panels) => panels[by]),
      this.canvas.clientWidth,
    );
    byId("by-stream").ariaPressed = String(by === "stream");
    byId("by-engine").ariaPressed = String(by === "engine");
    this.hover(null);
    if (!selected) return;
    const { track, index } = selected;
    this.select(this.panelsOf(selected)[by].find(track.operation[index], track.activity[index]));
  }

  /** @param {Bar} bar */
  panelsOf(bar) {
    return this.panels[this.data.runs.indexOf(bar.track.run)];
  }

  /** @param {PointerEvent | WheelEvent | null} event Where the pointer is. */
  hover(event) {
    const bar = event && this.view.barAt(event.offsetX, event.offsetY);
    if (bar?.track !== this.hovered?.track || bar?.index !== this.hovered?.index) this.redraw();
    this.hovered = bar;
    this.canvas.style.cursor = bar ? "pointer" : "";
    const tooltip = byId("tooltip");
    tooltip.hidden = !bar;
    if (!event || !bar) return;
    tooltip.replaceChildren(describe(this.data, bar));
    const { offsetWidth, offsetHeight } = tooltip;
    const fitsBelow = event.clientY + offsetHeight + 24 < innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - offsetWidth - 24))}px`;
    tooltip.style.top = `${event.clientY + (fitsBelow ? 18 : -offsetHeight - 12)}px`;
  }

  /** @param {Bar | null} bar */
  select(bar) {
    const { data } = this;
    this.selected = bar;
    this.causes = bar ? causesOf(data, this.panelsOf(bar), this.by, bar) : [];
    /** @param {Bar} cause */
    const follow = (cause) => {
      this.select(cause);
      // The button that had the focus is gone.
      this.canvas.focus({ preventScroll: true });
    };
    const parts = bar ? [describe(data, bar), explain(data, bar, this.causes, follow)] : [];
    byId("inspector").replaceChildren(...parts);
    if (bar) {
      this.view.reveal(bar);
      // A key or a link may select a bar in a row that is outside the window.
      const { top, bottom } = this.inWindow(bar.track);
      if (bottom <= 0) scrollBy(0, top - 8);
      else if (top >= innerHeight) scrollBy(0, bottom + 8 - innerHeight);
    }
    this.placeInspector();
    this.redraw();
  }

  /** @param {Track} track */
  inWindow(track) {
    const top = this.canvas.getBoundingClientRect().top + track.top;
    return { top, bottom: top + track.height };
  }

  placeInspector() {
    keepInSight(byId("inspector"), this.selected && this.inWindow(this.selected.track));
  }

  /**
   * The first bar from `index` on that the arrow keys stop at. They pass a wait that is too short
   * to see, of which a run can have one for each chunk.
   * @param {Track} track
   * @param {number} index
   * @param {number} direction 1 or -1.
   * @returns {Bar | null}
   */
  stopFrom(track, index, direction) {
    for (; index >= 0 && index < track.size; index += direction) {
      const waits = track.activity[index] === this.data.blocked;
      if (!waits || track.end[index] - track.start[index] >= this.view.scale)
        return { track, index };
    }
    return null;
  }

  /**
   * The bar near `time` on the first of these tracks that has one to stop at.
   * @param {Track[]} tracks
   * @param {number} time
   */
  stopNear(tracks, time) {
    for (const track of tracks) {
      const { index } = track.nearest(time);
      const bar = this.stopFrom(track, index, 1) ?? this.stopFrom(track, index, -1);
      if (bar) return bar;
    }
    return null;
  }

  /**
   * Moves the selection, or makes one.
   * @param {number} along Bars to the right.
   * @param {number} down Tracks.
   */
  step(along, down) {
    const tracks = this.view.panels.flatMap((panel) => panel.tracks);
    if (!this.selected) return this.select(this.stopNear(tracks, this.view.start));
    const { track, index } = this.selected;
    const at = tracks.indexOf(track);
    const further = down > 0 ? tracks.slice(at + 1) : tracks.slice(0, at).reverse();
    const next =
      down === 0
        ? this.stopFrom(track, index + along, along)
        : this.stopNear(further, (track.start[index] + track.end[index]) / 2);
    if (next) this.select(next);
  }

  /** @param {number} factor Applies about the selection, or else the middle. */
  zoom(factor) {
    const { view, selected } = this;
    const time = selected ? selected.track.start[selected.index] : view.start + view.span / 2;
    view.zoom(factor, view.x(time));
  }

  focusSelected() {
    if (!this.selected) return;
    const { track, index } = this.selected;
    const length = track.end[index] - track.start[index];
    this.view.show(track.start[index] - 3 * length, 7 * length);
    this.hover(null);
    this.redraw();
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    const { view } = this;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan((event.deltaX || event.deltaY) * unit);
    } else if (event.deltaY > 0 && view.span === view.length && !event.ctrlKey) {
      this.hover(null);
      return; // With nothing left to zoom out of, the page scrolls.
    } else {
      view.zoom(2 ** ((-event.deltaY * unit) / (event.ctrlKey ? 100 : 300)), event.offsetX);
    }
    event.preventDefault();
    this.hover(event);
    this.redraw();
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const { drag } = this;
    if (!drag) return this.hover(event);
    if (!drag.moved && Math.abs(event.offsetX - drag.x) < 4) return;
    this.view.pan(drag.x - event.offsetX);
    this.drag = { x: event.offsetX, moved: true };
    this.hover(null);
    this.redraw();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { view } = this;
    /** @param {number} direction */
    const sideways = (direction) =>
      event.shiftKey ? view.pan((direction * view.width) / 5) : this.step(direction, 0);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(1 / 2),
      0: () => view.show(0, view.length),
      f: () => this.focusSelected(),
      arrowleft: () => sideways(-1),
      arrowright: () => sideways(1),
      arrowup: () => this.step(0, -1),
      arrowdown: () => this.step(0, 1),
      enter: () => this.select(this.causes.at(0)?.bar ?? this.selected),
      escape: () => this.select(null),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    this.hover(null);
    this.redraw();
  }
}
