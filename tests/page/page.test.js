// sample_pages.cpp says what is in each page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import {
  COLOURS,
  along,
  bands,
  boxOf,
  contrastIn,
  drawn,
  labelsAfter,
  launch,
  onPath,
  open,
  sample,
  textOf,
  workOf,
} from "./browser.js";

const HOSTILE =
  "=1+1</script><!--<script><img src=x onerror=alert(1)>\"',\\N&lt;\\n\\u001b[2J\ufffd{}";

const LAPTOP = { width: 1280, height: 800 };

const browser = await launch();
after(() => browser.close());

test("the baseline is above the overlapped run, on one axis", async (t) => {
  const page = await open(t, browser, "ordinary.html");
  assert.equal(await textOf(page, "#range"), "0 to 24.0 ms");
  // Both upload from 0 to 8 ms; the overlapped run's downloads end at 10.
  const [baseline, overlap] = await bands(page, COLOURS.upload);
  assert.deepEqual([overlap.left, overlap.right], [baseline.left, baseline.right]);
  const end = (await bands(page, COLOURS.download))[1].right;
  assert.ok(Math.abs(end - along(baseline, 10 / 8)[0]) < 3);
  assert.match(await textOf(page, "h1"), /^blur simulated$/);
});

test("the verdict and the findings are on the first screen, above the timeline", async (t) => {
  const page = await open(t, browser, "bench.html", { viewport: LAPTOP });
  assert.match(await textOf(page, ".verdict"), /^Pin the host memory .* saves 12.0 ms/);
  assert.equal(
    await textOf(page, "#findings li"),
    '15.0 ms pageable copies CUDA stages "image" itself fix: pin it (--flag) ' +
      "the model predicts a gain of 12.0 ms",
  );
  const { top } = await boxOf(page, "#timeline");
  assert.ok((await boxOf(page, "#findings")).bottom < top && top < LAPTOP.height);
  assert.match(await textOf(page, "#timeline-note"), /one further run.*sync-pageable is not drawn/);
});

test("a clicked operation's details are in the window, and do not cover it", async (t) => {
  const page = await open(t, browser, "bench.html", { viewport: LAPTOP });
  const uploads = (await bands(page, COLOURS.upload)).filter((band) => band.bottom < LAPTOP.height);
  assert.ok(uploads.length >= 2 && (await boxOf(page, "canvas")).bottom > LAPTOP.height);
  for (const band of uploads) {
    await page.mouse.click(...along(band, 0.3));
    assert.match(await textOf(page, "#inspector"), /^image/);
    const { top, bottom } = await boxOf(page, "#inspector");
    assert.ok(top >= 0 && bottom <= LAPTOP.height, `the details span ${top} to ${bottom}`);
    assert.ok(top > band.bottom || bottom < band.top);
    await page.keyboard.press("Escape");
  }
  assert.equal(await page.evaluate(() => scrollY), 0, "the page stays where it was");
});

for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
  test(`labels beside a selection can be read on a ${colorScheme} page`, async (t) => {
    const page = await open(t, browser, "ordinary.html", { colorScheme });
    const [upload] = await bands(page, COLOURS.upload);
    await page.mouse.click(...along((await bands(page, COLOURS.download))[0], 0.5));
    const label = { x: upload.left + 3, y: upload.top + 4, width: 40, height: 16 };
    const contrast = await contrastIn(page, label);
    assert.ok(contrast >= 4.5, `the contrast is ${contrast}`);
  });
}

test("the arrow keys pass a wait of no length", async (t) => {
  const page = await open(t, browser, "planned.html");
  for (const key of ["ArrowRight", "ArrowUp"]) {
    await page.press("canvas", key);
    assert.match(await textOf(page, "#inspector"), /^image chunk 0/);
  }
});

test("a label keeps a chunk's number apart from one in a name", async (t) => {
  const labels = await labelsAfter(await open(t, browser, "planned.html"), "0");
  assert.ok(labels.includes("output 0, chunk 1") && labels.includes("blur 1"), String(labels));
});

test("a captured program shows its sites, its threads and the kernel that made room", async (t) => {
  const page = await open(t, browser, "captured.html");
  await page.mouse.click(...along((await bands(page, COLOURS.kernel))[2], 0.5));
  assert.match(
    await textOf(page, "#inspector"),
    /^third .* where libblur.so\+0x12 Waited on short on stream "b", ended at 2.00 ms same engine/,
  );
  for (const key of ["Escape", "ArrowRight", "ArrowRight"]) await page.press("canvas", key);
  assert.match(await textOf(page, "#inspector"), /on thread 2 took 3.00 ms.* Waited on long /);
});

test("a narrow window shows the heat map's fastest cell, and which row it is in", async (t) => {
  for (const name of ["sweep.html", "wide-sweep.html"]) {
    const page = await open(t, browser, name, { viewport: { width: 360, height: 700 } });
    const frame = await boxOf(page, "#heat-map .scroll");
    const label = await boxOf(page, "#heat-map tr:has(.marked) th");
    const cell = await boxOf(page, ".marked");
    assert.ok(frame.left <= label.left && label.right <= cell.left && cell.right <= frame.right);
    assert.match(await textOf(page, ".marked"), /^2.45 ms/);
    assert.match(await textOf(page, ".extras"), /^automatic 2.40 ms engines/);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    const fits = await page.$eval("#heat-map .scroll", (e) => e.scrollWidth <= e.clientWidth);
    assert.equal(fits, name === "sweep.html");
  }
});

test("hovering shows an operation's details", async (t) => {
  const page = await open(t, browser, "ordinary.html");
  const uploads = (await bands(page, COLOURS.upload))[1];
  await page.mouse.move(...along(uploads, 3.5 / 8));
  assert.equal(
    await textOf(page, "#tooltip"),
    'image chunk 3 what upload on stream "upload" took 1.00 ms, simulated ran 3.00 ms to 4.00 ms ' +
      "size 48 MiB pinned rate 50.3 GB/s",
  );
  await page.mouse.move(...along(uploads, 2));
  assert.ok(await page.isHidden("#tooltip"));
});

test("a click shows what an operation waited on, and leads there", async (t) => {
  const page = await open(t, browser, "ordinary.html");
  await page.mouse.click(...along((await bands(page, COLOURS.kernel))[1], 3.5 / 8));
  assert.match(await textOf(page, "#inspector .facts"), /^blur chunk 3/);
  assert.equal(
    await textOf(page, ".causes ul"),
    'image chunk 3 on stream "upload", ended at 4.00 ms event ' +
      'blur chunk 2 on stream "compute", ended at 4.00 ms stream order',
  );
  await page.click(".causes button");
  assert.match(await textOf(page, "#inspector .facts"), /^image chunk 3/);
});

test("an operation that queued for its engine says so, and one issued late does not", async (t) => {
  const page = await open(t, browser, "queued.html");
  const [a, b] = await bands(page, COLOURS.upload);
  await page.mouse.click(...along(b, 0.5));
  assert.equal(
    await textOf(page, ".causes ul"),
    'first on stream "a", ended at 1.00 ms same engine',
  );
  await page.mouse.click(...along(a, 0.9));
  assert.equal(
    await textOf(page, ".causes"),
    'Waited on first on stream "a", ended at 1.00 ms stream order ' +
      "It started as soon as the host issued it.",
  );
});

test("the wheel zooms about the pointer, and a drag pans", async (t) => {
  const page = await open(t, browser, "ordinary.html");
  const [x, y] = along((await bands(page, COLOURS.kernel))[0], 0.5);
  await page.mouse.move(x, y);
  await page.mouse.wheel(0, -300);
  await page.waitForFunction(() => !document.querySelector("#range")?.textContent?.startsWith("0"));
  assert.equal(await textOf(page, "#range"), "6.0 ms to 18.0 ms");

  const before = (await bands(page, COLOURS.kernel))[0];
  await page.mouse.down();
  await page.mouse.move(x + 100, y, { steps: 4 });
  await page.mouse.up();
  assert.equal((await bands(page, COLOURS.kernel))[0].right, before.right + 100);
  assert.equal(await textOf(page, "#inspector"), "", "a drag is no click");

  await page.click("#fit");
  await page.click("#zoom-in");
  await page.click("#zoom-in");
  await page.click("#zoom-out");
  assert.equal(await textOf(page, "#range"), "6.0 ms to 18.0 ms");
});

test("rows by engine keep the selection", async (t) => {
  const page = await open(t, browser, "ordinary.html");
  const [kernel] = await bands(page, COLOURS.kernel);
  assert.equal(kernel.top, (await bands(page, COLOURS.upload))[0].top);
  await page.mouse.click(...along(kernel, 0.5));
  await page.click("#by-engine");
  assert.ok((await bands(page, COLOURS.kernel))[0].top > kernel.bottom);
  assert.match(await textOf(page, "#inspector"), /^blur .* Waited on image/);
});

test("the keyboard alone selects, follows, zooms and pans", async (t) => {
  const page = await open(t, browser, "ordinary.html");
  /** @param {string[]} keys */
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press(...Array(7).fill("Tab"));
  assert.equal(await page.evaluate(() => document.activeElement?.id), "canvas");
  await press("ArrowRight", "ArrowDown", "ArrowRight", "ArrowDown");
  assert.match(await textOf(page, "#inspector"), /^blur chunk 3/);
  await press("Enter");
  assert.match(await textOf(page, "#inspector"), /^image chunk 3/);
  await press("f");
  assert.equal(await textOf(page, "#range"), "0 to 7.00 ms");
  await press("Escape", "0", "+", "Shift+ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft");
  assert.equal(await textOf(page, "#inspector"), "");
  assert.equal(await textOf(page, "#range"), "0 to 12.0 ms");
});

test("the theme follows the system and the button", async (t) => {
  const page = await open(t, browser, "no-trace.html", { colorScheme: "dark" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(13, 17, 23)");
  await page.click("#theme");
  assert.equal(await background(), "rgb(245, 246, 249)");
});

test("the host's wait in a pageable copy leads to that copy", async (t) => {
  const page = await open(t, browser, "mixed.html");
  await page.press("canvas", "ArrowRight");
  assert.match(await textOf(page, "#inspector"), /direct on gpu0 stream.* holds the host/);
  await page.press("canvas", "Enter");
  assert.match(await textOf(page, "#inspector"), /^direct what upload on gpu0 stream/);
});

test("empty and instant traces take every key, in a narrow window", async (t) => {
  const page = await open(t, browser, "empty.html", { viewport: { width: 320, height: 600 } });
  for (const key of ["ArrowDown", "ArrowRight", "ArrowUp", "f", "+", "-"])
    await page.press("canvas", key);
  assert.doesNotMatch(await textOf(page, "main"), /NaN|Infinity|undefined/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
});

test("with 100,000 operations, a frame's work is bounded at every zoom", async (t) => {
  const page = await open(t, browser, "large.html");
  const [kernels] = await bands(page, COLOURS.kernel);
  assert.ok(kernels.right - kernels.left > 900, "the whole run is drawn");

  const frames = await page.$eval("canvas", async (canvas) => {
    /** @type {number[]} */
    const times = [];
    for (const key of "+++++++++---------".repeat(3)) {
      canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
      times.push(await new Promise(requestAnimationFrame));
    }
    return times
      .slice(1)
      .map((time, i) => time - times[i])
      .sort((a, b) => a - b);
  });
  const [median, worst] = [frames[frames.length >> 1], frames[frames.length - 1]];
  t.diagnostic(
    `between frames while zooming: median ${median.toFixed(1)} ms, worst ${worst.toFixed(1)}`,
  );

  await page.focus("canvas");
  for (let level = 0; level < 13; ++level) {
    const calls = await workOf(page, level === 0 ? "0" : "+");
    // Three tracks, with at most one call for each pixel of their width.
    assert.ok(calls > 20 && calls < 3 * 1200, `${calls} calls at zoom level ${level}`);
  }
  await page.mouse.click(...along(kernels, 0.55));
  assert.match(await textOf(page, "#inspector"), /^blur chunk (166\d\d) .* image chunk \1 /);
});

test("hostile names stay text in the page", async (t) => {
  const page = await open(t, browser, "hostile.html", { viewport: { width: 1200, height: 1400 } });
  assert.equal(await page.title(), HOSTILE);
  await page.mouse.click(...along((await bands(page, COLOURS.kernel))[0], 0.75));
  await drawn(page);
  const places = [
    "h1",
    ".verdict",
    "header .muted",
    "#findings .muted",
    "#findings h3",
    ".gain",
    "#section-1 h2",
    "#results dt",
    "#results dd",
    ".extras th",
    ".about",
    "#tooltip b",
    "#inspector dd:nth-of-type(2)",
    ".causes button",
    "#results th",
    "#results td",
    "#findings .text",
    ".advice",
    "caption",
    "#heat-map th",
    "#heat-map .key",
  ];
  for (const selector of places) {
    assert.ok((await page.textContent(selector))?.includes(HOSTILE), selector);
  }
  // These two keep their line breaks.
  for (const selector of ["pre", "#timeline-note"]) {
    assert.ok((await page.textContent(selector))?.includes(HOSTILE.replace("\\n", "\n")), selector);
  }
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
});

test("hostile names stay text in SVG", async (t) => {
  const page = await open(t, browser, "hostile.svg");
  assert.equal(await page.locator("parsererror, script, img").count(), 0);
  assert.ok((await page.getAttribute("svg", "aria-label"))?.includes(HOSTILE));
  assert.ok((await page.textContent("text"))?.startsWith(HOSTILE.slice(0, 50)));
});

test("hostile names stay text in DOT", { skip: !onPath("dot") && "needs Graphviz" }, () => {
  const graph = JSON.parse(
    execFileSync("dot", ["-Tjson", sample("hostile.dot")], { encoding: "utf8" }),
  );
  /** @type {{_ldraw_: {text?: string}[]}[]} */
  const objects = graph.objects;
  assert.equal(objects.length, 3 + 6, "the clusters and the tasks");
  for (const object of objects)
    assert.ok(object._ldraw_.some(({ text }) => text?.startsWith(HOSTILE)));
});
