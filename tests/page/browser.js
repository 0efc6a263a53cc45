// Opens a sample page, and reads the timeline as a user does: from what is on the canvas.
/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const COLOURS = { upload: "#5aa9f5", kernel: "#f5a83c", download: "#3fc29a" };

/** @param {string} name */
export function onPath(name) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** @param {string} name */
export function sample(name) {
  assert.ok(process.env.PAGES, "PAGES is not set; use tests/page/run");
  return join(process.env.PAGES, name);
}

export function launch() {
  const executablePath = process.env.CHROMIUM ?? onPath("chromium");
  assert.ok(executablePath, "chromium is not on PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * The test fails if the page logs, throws, opens a dialog or requests anything.
 * @param {TestContext} t
 * @param {Browser} browser
 * @param {string} name
 * @param {BrowserContextOptions} [options]
 */
export async function open(t, browser, name, options = {}) {
  const viewport = { width: 1200, height: 900 };
  const page = await browser.newPage({ viewport, offline: true, ...options });
  page.setDefaultTimeout(20_000);
  const url = pathToFileURL(sample(name)).href;
  /** @type {string[]} */
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("dialog", (dialog) => {
    problems.push("a dialog");
    void dialog.dismiss();
  });
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  await drawn(page);
  return page;
}

/** @param {Page} page */
export function drawn(page) {
  return page.evaluate(async () => {
    for (let i = 0; i < 2; ++i) await new Promise(requestAnimationFrame);
  });
}

/**
 * The text of an element once the next frame is drawn, on one line.
 * @param {Page} page
 * @param {string} selector
 */
export async function textOf(page, selector) {
  await drawn(page);
  return (await page.innerText(selector)).replace(/\s+/g, " ");
}

/**
 * Each horizontal band of a colour on the canvas, from the top, in the window's coordinates.
 * @param {Page} page
 * @param {string} colour
 */
export async function bands(page, colour) {
  await drawn(page);
  return page.$eval(
    "canvas",
    (canvas, hex) => {
      const { width, height } = canvas;
      // Reading a canvas repeatedly makes the browser log a warning, so this reads a copy.
      const copy = /** @type {OffscreenCanvasRenderingContext2D} */ (
        new OffscreenCanvas(width, height).getContext("2d")
      );
      copy.drawImage(canvas, 0, 0);
      const pixels = new DataView(copy.getImageData(0, 0, width, height).data.buffer);
      const wanted = parseInt(`${hex.slice(1)}ff`, 16);
      const origin = canvas.getBoundingClientRect();
      /** @type {{left: number, right: number, top: number, bottom: number}[]} */
      const found = [];
      for (let i = 0; i < width * height; ++i) {
        if (pixels.getUint32(4 * i) !== wanted) continue;
        const [x, y] = [origin.x + (i % width), origin.y + Math.floor(i / width)];
        const band = found.at(-1);
        if (!band || y > band.bottom + 1.5) found.push({ left: x, right: x, top: y, bottom: y });
        else
          Object.assign(band, {
            left: Math.min(band.left, x),
            right: Math.max(band.right, x),
            bottom: y,
          });
      }
      return found;
    },
    colour,
  );
}

/**
 * The point that lies `part` of the way along a band.
 * @param {{left: number, right: number, top: number, bottom: number}} band
 * @param {number} part
 * @returns {[number, number]}
 */
export function along({ left, right, top, bottom }, part) {
  return [left + part * (right - left), (top + bottom) / 2];
}

/**
 * Presses a key, and counts what the page draws in answer.
 * @param {Page} page
 * @param {string} key
 */
export async function workOf(page, key) {
  const counter = await page.evaluateHandle(() => {
    const pen = /** @type {CanvasRenderingContext2D} */ (
      document.querySelector("canvas")?.getContext("2d")
    );
    const work = { calls: 0 };
    for (const name of /** @type {const} */ (["fillRect", "fill", "stroke", "fillText"])) {
      /** @param {unknown[]} args */
      pen[name] = (...args) => {
        ++work.calls;
        Reflect.apply(CanvasRenderingContext2D.prototype[name], pen, args);
      };
    }
    return work;
  });
  await page.keyboard.press(key);
  await drawn(page);
  return counter.evaluate((work) => work.calls);
}

/**
 * Presses a key, and returns the texts that the page draws in answer.
 * @param {Page} page
 * @param {string} key
 */
export async function labelsAfter(page, key) {
  const texts = await page.evaluateHandle(() => {
    const pen = /** @type {CanvasRenderingContext2D} */ (
      document.querySelector("canvas")?.getContext("2d")
    );
    /** @type {string[]} */
    const written = [];
    pen.fillText = (text) => void written.push(text);
    return written;
  });
  await page.press("canvas", key);
  await drawn(page);
  return texts.jsonValue();
}

/**
 * The contrast ratio between the lightest and the darkest pixel in a part of the window, as WCAG
 * defines it.
 * @param {Page} page
 * @param {{x: number, y: number, width: number, height: number}} clip
 */
export async function contrastIn(page, clip) {
  await drawn(page);
  return page.evaluate(
    async (png) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(png)]));
      const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
        new OffscreenCanvas(image.width, image.height).getContext("2d")
      );
      pen.drawImage(image, 0, 0);
      const { data } = pen.getImageData(0, 0, image.width, image.height);
      /** @param {number} at */
      const linear = (at) =>
        data[at] <= 10 ? data[at] / 255 / 12.92 : ((data[at] / 255 + 0.055) / 1.055) ** 2.4;
      const lights = Array.from(
        { length: data.length / 4 },
        (_, i) => 0.2126 * linear(4 * i) + 0.7152 * linear(4 * i + 1) + 0.0722 * linear(4 * i + 2),
      );
      return (Math.max(...lights) + 0.05) / (Math.min(...lights) + 0.05);
    },
    [...(await page.screenshot({ clip }))],
  );
}

/**
 * Where an element is in the window, once the next frame is drawn.
 * @param {Page} page
 * @param {string} selector
 */
export async function boxOf(page, selector) {
  await drawn(page);
  return page.$eval(selector, (element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return { left, right, top, bottom };
  });
}
