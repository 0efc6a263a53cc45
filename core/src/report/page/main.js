/** @import { Data } from "./data.js" */
import { byId } from "./format.js";
import { Timeline } from "./timeline.js";

/** Where the heat map is wider than the window, scrolls it to its marked cell. */
function showMarkedCell() {
  const cell = document.querySelector("#heat-map .scroll .marked");
  const frame = cell?.closest(".scroll");
  if (!cell || !frame) return;
  new ResizeObserver(() => {
    frame.scrollLeft +=
      cell.getBoundingClientRect().right - frame.getBoundingClientRect().right + 4;
  }).observe(frame);
}

function main() {
  /** @type {Data} */
  const data = JSON.parse(byId("data").textContent ?? "");
  const timeline = data.runs.length > 0 ? new Timeline(data) : null;

  showMarkedCell();

  const button = byId("theme");
  /** @param {boolean} dark */
  const setTheme = (dark) => {
    document.documentElement.classList.toggle("dark", dark);
    button.ariaPressed = String(dark);
    timeline?.redraw();
  };
  const preference = matchMedia("(prefers-color-scheme: dark)");
  preference.addEventListener("change", () => setTheme(preference.matches));
  button.addEventListener("click", () => setTheme(button.ariaPressed !== "true"));
  button.hidden = false;
  setTheme(preference.matches);
}

main();
