// The run is over, perhaps by a withdrawal, so the tab keeps nothing that was typed.

import { dropDraft } from "./drafts.js";

dropDraft();
