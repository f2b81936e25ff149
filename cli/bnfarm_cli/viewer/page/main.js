// Each module listens to the store and keeps its own part of the page up to date.

import "./comparison.js";
import "./drawing.js";
import "./evidence.js";
import "./explain.js";
import "./saving.js";
import "./search.js";
import "./toolbar.js";
import "./variable.js";

import { report } from "./banner.js";
import { refresh } from "./server.js";

// Another tab may have changed the network, or the server may have stopped.
addEventListener("focus", () => refresh().catch(report));
refresh().catch(report);
