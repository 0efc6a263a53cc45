/** @import { Bar, Data, Panel } from "./data.js" */
import { detailsOf } from "./data.js";
import { element, formatSize, formatTime, swatch } from "./format.js";

/** @typedef {{bar: Bar, reason: string}} Cause */

/** A sink may wait on thousands of tasks, and each one shown costs a search. */
const MOST_CAUSES = 24;

/**
 * What a bar waited on, the last to end first.
 * @param {Data} data
 * @param {Panel} panel
 * @param {Bar} bar
 * @returns {Cause[]}
 */
export function causesOf(data, panel, bar) {
  /** @param {Cause} cause */
  const end = ({ bar: { track, index } }) => track.end[index];
  return detailsOf(data, bar)
    .edges.map(({ from, reason }) => ({ bar: panel.find(from), reason }))
    .sort((a, b) => end(b) - end(a))
    .slice(0, MOST_CAUSES);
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
    what: `${activity.name} on ${lane}`,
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
  if (waits) return "The host issued nothing meanwhile.";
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
  const items = causes.map((cause) => {
    const { lane, start, end } = detailsOf(data, cause.bar);
    const ended = formatTime(end, Math.max((end - start) / 100, 1));
    const note = element("span", "muted", ` on ${lane}, ended at ${ended}`);
    const button = element("button", "", ...titleOf(data, cause.bar), note);
    button.addEventListener("click", () => select(cause.bar));
    return element("li", "", button, element("span", "reason", cause.reason));
  });
  const more = detailsOf(data, bar).edges.length - causes.length;
  if (more > 0) items.push(element("li", "muted", `and ${more} that ended earlier`));
  return element(
    "div",
    "causes",
    element("h3", "", causes.length > 0 ? "Waited on" : "Waited on no other operation"),
    element("ul", "", ...items),
    element("p", "muted", verdict(data, bar, causes)),
  );
}
