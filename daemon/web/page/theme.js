// The light and the dark theme. Every colour is a CSS variable of theme.css.

import { byId, html, write } from "./dom.js";
import { set, state } from "./state.js";

const THEME_KEY = "eitd-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const probe = document.body.appendChild(html("span", { hidden: true }));

/** @type {Map<string, string>} */
const resolvedColours = new Map();

/** A CSS colour, such as `var(--ink)`, as a canvas accepts it in the present theme. @param {string} colour */
export function resolveColour(colour) {
  if (!resolvedColours.has(colour)) {
    probe.style.color = colour;
    resolvedColours.set(colour, getComputedStyle(probe).color);
  }
  return resolvedColours.get(colour) ?? colour;
}

const getSystemTheme = () => (systemIsDark.matches ? "dark" : "light");

function applyTheme() {
  const theme = localStorage.getItem(THEME_KEY) ?? getSystemTheme();
  document.documentElement.style.colorScheme = theme;
  resolvedColours.clear();
  write("theme", theme === "dark" ? "Light" : "Dark");
  set({ theme });
}

export function startTheme() {
  systemIsDark.onchange = applyTheme;
  byId("theme").onclick = () => {
    const theme = state.theme === "dark" ? "light" : "dark";
    if (theme === getSystemTheme()) localStorage.removeItem(THEME_KEY);
    else localStorage.setItem(THEME_KEY, theme);
    applyTheme();
  };
  applyTheme();
}
