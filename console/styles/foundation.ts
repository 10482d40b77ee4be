/** What the console and the embedded page share. */
import "@fontsource-variable/archivo/wdth.css";
import "./base.css";
import "./ranking.css";
