// The run is over, perhaps by a withdrawal, so the tab keeps nothing that was typed or logged.

import { forgetAll } from "./storage.js";

forgetAll();
