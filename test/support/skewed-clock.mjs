// Preloaded into a server: moves its clock by the milliseconds in the file that SKEW_FILE names.
import { readFileSync } from "node:fs";

const realNow = Date.now;
Date.now = () => realNow() + Number(readFileSync(process.env.SKEW_FILE, "utf8"));
