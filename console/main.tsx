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

render(<App />, document.getElementById("root") as HTMLElement);
