// The columns in which several pages count stops, and show a rule's record.

import { el } from "./dom.js";
import { amount, dim } from "./parts.js";

export const count = (number, kind) => (number ? el("span", { class: `hued ${kind}` }, amount(number)) : dim("0"));

// On a phone a table has no headings, so each figure carries its own. One that says nothing is left out there.
const figure = (name, show) => [name, "narrow number figure", (row) => {
  const shown = show(row);
  return shown && [el("span", { class: "label dim" }, `${name} `), shown];
}];

const span = (seconds) => (seconds < 120 ? `${Math.round(seconds)} s` : seconds < 7_200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3_600)} h`);

export const STOPS = [figure("Asked", (row) => row.ask > 0 && count(row.ask, "ask")), figure("Denied", (row) => row.deny > 0 && count(row.deny, "deny"))];

// The share is rounded down, so that 100% means that nobody refused.
export const ANSWERS = [
  figure("Approved", ({ approved, refused }) => approved + refused > 0
    && [`${Math.floor((100 * approved) / (approved + refused))}%`, dim(` of ${amount(approved + refused)}`)]),
  figure("Median wait", (row) => row.approved + row.refused > 0 && span(row.median_wait_seconds)),
];
