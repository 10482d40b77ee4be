import { SharedState } from "./shared-state.ts";

const STORED_THEME = "rankledger-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const theme = new SharedState("");

function apply(): void {
  const name = localStorage.getItem(STORED_THEME) ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

export function toggleTheme(): void {
  localStorage.setItem(STORED_THEME, theme.value === "dark" ? "light" : "dark");
  apply();
}

systemIsDark.addEventListener("change", apply);
apply();
