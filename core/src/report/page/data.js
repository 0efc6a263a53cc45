// The traces, as page_data.cpp writes them and as the page uses them. Times are in nanoseconds.

/**
 * @typedef {"stream" | "engine"} By
 * @typedef {{name: string, colour: string}} Activity
 *
 * @typedef {[activity: number, name: number, lane: number, chunk: number | null, bytes: number,
 *   memory: number, place: number, issued: number, edges: [from: number, kind: number][]]} RawOperation
 * @typedef {{label: number, busy: number, tracks: number[][]}} RawRow
 *   A track holds an operation, an activity, a start and a length for each bar.
 * @typedef {{label: string, note: string, simulated: boolean, length: number, stream: RawRow[],
 *   engine: RawRow[], operations: (RawOperation | null)[]}} Run
 * @typedef {{activities: Activity[], blocked: number, edges: string[], strings: string[],
 *   runs: Run[]}} Data
 *
 * @typedef {{track: Track, index: number}} Bar
 */

/**
 * The first index from `low` below `high` that passes a test which all later ones pass too.
 * @param {number} low
 * @param {number} high
 * @param {(index: number) => boolean} test
 */
export function firstWhere(low, high, test) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Bars that follow one another. Every question about a stretch of time is a binary search. */
export class Track {
  /** Where it is on the canvas. */
  top = 0;
  height = 0;

  /**
   * @param {Run} run
   * @param {number[]} raw
   */
  constructor(run, raw) {
    this.run = run;
    this.size = raw.length / 4;
    /** @param {number} field */
    const column = (field) =>
      Float64Array.from({ length: this.size }, (_, i) => raw[4 * i + field]);
    this.operation = column(0);
    this.activity = column(1);
    this.start = column(2);
    this.end = column(3).map((length, i) => this.start[i] + length);
    /** For each activity that occurs, its total time before each bar. */
    this.totals = [...new Set(this.activity)]
      .sort((a, b) => a - b)
      .map((activity) => {
        const before = new Float64Array(this.size + 1);
        for (let i = 0; i < this.size; ++i) {
          before[i + 1] = before[i] + (this.activity[i] === activity ? raw[4 * i + 3] : 0);
        }
        return { activity, before };
      });
  }

  /**
   * The first bar that ends at `time` or later.
   * @param {number} time
   */
  reaching(time) {
    return firstWhere(0, this.size, (i) => this.end[i] >= time);
  }

  /**
   * The bar nearest to `time`, and how far away it is.
   * @param {number} time
   */
  nearest(time) {
    const next = this.reaching(time);
    const ahead = next < this.size ? Math.max(0, this.start[next] - time) : Infinity;
    const behind = next > 0 ? time - this.end[next - 1] : Infinity;
    return { index: ahead <= behind ? next : next - 1, distance: Math.min(ahead, behind) };
  }
}

/** A run's rows, by stream or by engine. */
export class Panel {
  /** Where its heading is on the canvas. */
  top = 0;

  /**
   * @param {Data} data
   * @param {Run} run
   * @param {By} by
   */
  constructor(data, run, by) {
    this.run = run;
    this.rows = run[by].map((row) => ({
      label: data.strings[row.label],
      busy: run.length > 0 ? row.busy / run.length : 0,
      tracks: row.tracks.map((raw) => new Track(run, raw)),
      top: 0,
      height: 0,
    }));
    this.tracks = this.rows.flatMap((row) => row.tracks);
  }

  /**
   * @param {number} id An operation that is drawn.
   * @param {number | undefined} activity Tells a copy from the host's wait for it.
   * @returns {Bar}
   */
  find(id, activity = this.run.operations[id]?.[0]) {
    for (const track of this.tracks) {
      const index = track.operation.indexOf(id);
      if (index >= 0 && track.activity[index] === activity) return { track, index };
    }
    throw new Error(`operation ${id} has no bar`);
  }
}

/**
 * All that is known about a bar.
 * @param {Data} data
 * @param {Bar} bar
 */
export function detailsOf(data, { track, index }) {
  const id = track.operation[index];
  const [own, name, lane, chunk, bytes, memory, place, issued, edges] =
    /** @type {RawOperation} */ (track.run.operations[id]);
  const activity = track.activity[index];
  // The host's wait inside a copy is a second bar of that copy.
  const isCall = activity !== own;
  return {
    id,
    activity: data.activities[activity],
    waits: activity === data.blocked,
    name: data.strings[name],
    lane: data.strings[lane],
    chunk,
    bytes: isCall ? 0 : bytes,
    memory: data.strings[memory],
    place: data.strings[place],
    start: track.start[index],
    end: track.end[index],
    issued,
    edges: isCall
      ? [{ from: id, reason: "a copy of pageable memory holds the host" }]
      : edges.map(([from, kind]) => ({ from, reason: data.edges[kind] })),
  };
}
