import type { Reporter } from "../../files/importing/reporter.ts";
import { clearProgress, showProgress } from "../terminal/progress.ts";
import { tell } from "../terminal/terminal.ts";

export const TERMINAL: Reporter = { tell, showProgress, clearProgress };
