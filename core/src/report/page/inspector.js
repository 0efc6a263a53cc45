/** @import { Bar, By, Data, Panel } from "./data.js" */
import { detailsOf } from "./data.js";
import { element, formatSize, formatTime, swatch } from "./format.js";

/** @typedef {{bar: Bar, reason: string}} Cause */

const MOST_CAUSES = 12;

const ON_ENGINES = ["upload", "kernel", "download"];

/**
 * The operation that was still on a bar's engine when the bar was ready to start, if any was.
 * @param {Data} data
 * @param {Panel} engines
 * @param {Bar} bar
 * @param {number} ended When the last of its dependencies did.
 */
function aheadOnEngine(data, engines, bar, ended) {
  const { id, activity, issued } = detailsOf(data, bar);
  if (!ON_ENGINES.includes(activity.name)) return null;
  const own = engines.find(id);
  const start = own.track.start[own.index];
  let ahead = null;
  let latest = Math.max(issued, ended);
  // Kernels may run side by side on several tracks. The last to end before this one made room.
  for (const track of engines.rows.find((row) => row.tracks.includes(own.track))?.tracks ?? []) {
    const index = (track === own.track ? own.index : track.reaching(start + 1)) - 1;
    if (index < 0 || track.end[index] <= latest) continue;
    ahead = track.operation[index];
    latest = track.end[index];
  }
  return ahead;
}

/**
 * What a bar waited on, the last to end first.
 * @param {Data} data
 * @param {Record<By, Panel>} panels Of its run.
 * @param {By} by
 * @param {Bar} bar
 * @returns {Cause[]}
 */
export function causesOf(data, panels, by, bar) {
  /** @param {Cause} cause */
  const end = ({ bar: { track, index } }) => track.end[index];
  const causes = detailsOf(data, bar)
    .edges.map(({ from, reason }) => ({ bar: panels[by].find(from), reason }))
    .sort((a, b) => end(b) - end(a));
  const ahead = aheadOnEngine(data, panels.engine, bar, causes.length > 0 ? end(causes[0]) : 0);
  if (ahead !== null) causes.unshift({ bar: panels[by].find(ahead), reason: "same engine" });
  return causes;
}

/**
 * @param {Data} data
 * @param {Bar} bar
 */
function titleOf(data, bar) {
  const { activity, name, chunk } = detailsOf(data, bar);
  const number = element("span", "muted", chunk === null ? "" : ` chunk ${chunk}`);
  return [swatch(activity.colour), element("b", "", name), number];
}

/**
 * A bar's name and facts.
 * @param {Data} data
 * @param {Bar} bar
 */
export function describe(data, bar) {
  const { activity, lane, bytes, memory, place, start, end } = detailsOf(data, bar);
  const length = end - start;
  const step = Math.max(length / 100, 1);
  const moves = bytes > 0 && length > 0 && activity.name !== "allocation";
  const facts = {
    what: activity.name,
    on: lane,
    took: formatTime(length) + (bar.track.run.simulated ? ", simulated" : ""),
    ran: `${formatTime(start, step)} to ${formatTime(end, step)}`,
    size: bytes > 0 ? `${formatSize(bytes)} ${memory}` : "",
    rate: moves ? `${Number((bytes / length).toPrecision(3))} GB/s` : "",
    where: place,
  };
  const entries = Object.entries(facts)
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return element(
    "div",
    "facts",
    element("p", "", ...titleOf(data, bar)),
    element("dl", "", ...entries),
  );
}

/**
 * Why a bar started when it did.
 * @param {Data} data
 * @param {Bar} bar
 * @param {Cause[]} causes
 */
function verdict(data, bar, causes) {
  const { start, issued, waits } = detailsOf(data, bar);
  if (waits) return "This thread issued nothing meanwhile.";
  const ended = causes.length > 0 ? detailsOf(data, causes[0].bar).end : 0;
  const late = issued > ended || causes.length === 0;
  const gap = start - Math.max(issued, ended);
  const when = gap > 0 ? `${formatTime(gap)} after` : "as soon as";
  return `It started ${when} ${late ? "the host issued it" : "the last of these ended"}.`;
}

/**
 * The list of what a bar waited on.
 * @param {Data} data
 * @param {Bar} bar
 * @param {Cause[]} causes
 * @param {(bar: Bar) => void} select
 */
export function explain(data, bar, causes, select) {
  const items = causes.slice(0, MOST_CAUSES).map((cause) => {
    const { lane, start, end } = detailsOf(data, cause.bar);
    const ended = formatTime(end, Math.max((end - start) / 100, 1));
    const note = element("span", "muted", ` on ${lane}, ended at ${ended}`);
    const button = element("button", "", ...titleOf(data, cause.bar), note);
    button.addEventListener("click", () => select(cause.bar));
    return element("li", "", button, element("span", "reason", cause.reason));
  });
  const more = causes.length - items.length;
  if (more > 0) items.push(element("li", "muted", `and ${more} that ended earlier`));
  return element(
    "div",
    "causes",
    element("h3", "", causes.length > 0 ? "Waited on" : "Waited on no other operation"),
    element("ul", "", ...items),
    element("p", "muted", verdict(data, bar, causes)),
  );
}

/**
 * Lifts the inspector from below the timeline into the window, but never over the selected bar.
 * @param {HTMLElement} inspector
 * @param {{top: number, bottom: number} | null} bar In the window's coordinates.
 */
export function keepInSight(inspector, bar) {
  const gap = 8;
  inspector.style.translate = "";
  const { top, height } = inspector.getBoundingClientRect();
  const lowest = innerHeight - height - gap;
  const lifted = bar !== null && bar.top < innerHeight && top > lowest;
  inspector.classList.toggle("lifted", lifted);
  if (!lifted) return;
  const wanted = bar.bottom + gap <= lowest ? lowest : bar.top - gap - height;
  inspector.style.translate = `0 ${Math.round(wanted - top)}px`;
}
