// A laptop's save points. Bringing one back is left to the terminal, where `stoplog undo` shows the changes and asks.

import { api } from "./api.js";
import { el } from "./dom.js";
import { amount, card, counted, dim, empty, heading, moment, oneLine, prose, table, tag, visible } from "./parts.js";

const SHOWN = 5;

const command = (point) => el("code", {}, `stoplog undo ${visible(point.point)}`);

const changes = ({ changed, changes: count, lost }) => [
  lost.length > 0 && [tag("deny", "removed unsaved work"), " "],
  visible([...new Set([...lost, ...changed])].slice(0, SHOWN).join(", ")), count > SHOWN && dim(` and ${amount(count - SHOWN)} more`),
];

export function points() {
  return {
    still: true,
    load: () => api("points"),
    show: ({ points: found, total, bytes }) => [
      heading("Save points", dim(`${(bytes / 2 ** 20).toFixed(1)} MiB in the store`)),
      found.length === 0 ? empty("No call has changed or removed anything yet.") : card(null, table([
        ["Time", "narrow dim", (point) => moment(point.time)],
        ["Call", "wide", (point) => [el("div", { class: "action" }, oneLine(point.summary)), dim(visible(`${point.agent} in ${point.cwd}`))]],
        ["Changed", "wide", changes],
        ["To take it back", "narrow after", command],
      ], found, (point) => point.point)),
      total > found.length && el("p", { class: "dim" }, `The newest ${found.length} of ${counted(total, "point")}. `, prose("`stoplog undo --list` has all of a project's.")),
    ],
  };
}

// For a decision's page: null if its call has no point, and otherwise what has become of that.
export async function pointOf(event, status) {
  return status.points && event.saved ? { found: (await api("points", { point: event.saved.point })).points[0] } : null;
}

export const pointCard = ({ found }) => card("Its save point",
  !found ? dim("It is gone: its call did not run, or the point has expired or been erased.")
    : found.ended && found.changes === 0 ? dim("The call changed and removed nothing that was there before.")
      : [el("p", {}, found.ended ? changes(found) : "The call has not been seen to end."), el("p", {}, command(found), " takes it back.")]);
