import { render } from "preact";
import { App } from "./shell/app.tsx";
import "./styles/foundation.ts";
import "./styles/shell.css";
import "./styles/top-bar.css";
import "./styles/controls.css";
import "./styles/tables.css";
import "./styles/views.css";
import "./styles/seasons.css";
import "./styles/organising.css";
import "./styles/wall.css";

// Browsers word a failure to load more of the console each in their own way, and may not try again until a reload.
addEventListener("vite:preloadError", ({ payload }) => {
  payload.message = "This part of the console could not be loaded. Check the connection, and reload the page.";
});

render(<App />, document.getElementById("root") as HTMLElement);
