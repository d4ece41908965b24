// The page's entry. hatch_build.py bundles rendering/, tabs/ and sharing/ ahead of it.

import "./core/bisect.js";
import "./core/controls.js";
import "./core/llvm.js";
import "./core/gallery.js";
import "./core/heat.js";
import "./core/hints.js";
import "./core/history.js";
import "./core/inspector.js";
import "./core/keys.js";
import "./core/options.js";
import "./core/passes.js";
import "./core/picker.js";
import "./core/recent.js";
import "./core/selection.js";
import "./core/sources.js";
import "./core/tips.js";
import "./core/target.js";
import { mountAll } from "./core/mount.js";
import { startProgram } from "./core/program.js";

startProgram();
mountAll();
