/** Events and decisions. Their fields come from the project's schemas. */

import type { Decision } from "./generated/decision.js";
import type { AnyEvent } from "./generated/event.js";

export type { Decision };

export type Without<Union, Field extends PropertyKey> = Union extends unknown ? Omit<Union, Field> : never;

/** The gateway fills in `id` and `time`. */
export type Event = Without<AnyEvent, "id"> & { id?: string };

/** The denial of an event that no rule saw. */
export function unjudged(code: string, message: string, event?: string | null, session?: string | null): Decision {
  return { v: 1, event, session, verdict: "deny", reason: message, error: { code, message } };
}
