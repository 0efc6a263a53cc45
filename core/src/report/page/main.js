/** @import { Data } from "./data.js" */
import { byId } from "./format.js";
import { Timeline } from "./timeline.js";

function main() {
  /** @type {Data} */
  const data = JSON.parse(byId("data").textContent ?? "");
  const timeline = data.runs.length > 0 ? new Timeline(data) : null;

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
