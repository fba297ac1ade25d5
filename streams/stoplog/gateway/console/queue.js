// The held calls as one reader has been shown them. Only that reader adds, removes or changes a row.

import { api } from "./api.js";
import { author } from "./parts.js";
import { signature } from "./signing.js";

const keyOf = ({ session, ask }) => JSON.stringify([session, ask]);
const termsOf = ({ reasons, covers, needs, signed, change }) => JSON.stringify([reasons, covers, needs, signed, change]);

export function outcomeOf({ approved, withdrawn, by, proven, reason, verdict, outcome, changed, gist = [], denied_by = [] }) {
  const deed = withdrawn ? "Withdrawn" : approved ? "Approved" : "Refused";
  const after = approved && verdict === "deny" ? ` It was then denied${denied_by.length ? ` by the rule \`${denied_by.join("`, `")}\`` : ""}. ${outcome}` : "";
  const text = `${deed}${approved && changed ? " with a change" : ""}${by ? ` by ${author(by, proven)}` : ""}${reason ? `: ${reason}` : "."}${after}${gist.length ? ` It runs with \`${gist.map((pair) => pair.join(" ").trim()).join(", ").replaceAll("`", "'")}\`.` : ""}`;
  return { label: after ? "denied" : deed.toLowerCase(), kind: verdict === "allow" ? "allow" : "quiet", text };
}

export class Queue {
  rows = new Map();
  unshown = [];

  // `isWhole` says that a call which is not in the list no longer waits.
  take({ held, answers }, isWhole) {
    const [waiting, ended] = [held, answers].map((list) => new Map(list.map((each) => [keyOf(each), each])));
    for (const row of this.rows.values()) {
      const now = waiting.get(row.key);
      if (now && now.time === row.call.time) {
        Object.assign(row, { now, isChanged: row.isRefusedAsStale || termsOf(now) !== termsOf(row.call) });
        if (row.sentWith !== undefined && row.sentWith !== now.digest) row.sentWith = row.note = undefined;
      } else if (ended.has(row.key)) row.outcome = outcomeOf(ended.get(row.key));
      else if (isWhole) row.outcome ??= { label: "gone", kind: "quiet", text: "It no longer waits. It may have expired." };
    }
    this.unshown = held.filter((call) => this.rows.get(keyOf(call))?.call.time !== call.time);
    if (!this.rows.size) this.refresh();
  }

  // Drops the rows that are done with, and adds the new calls.
  refresh() {
    for (const row of this.rows.values()) if (row.outcome) this.rows.delete(row.key);
    for (const call of this.unshown) this.rows.set(keyOf(call), { key: keyOf(call), call, now: call });
    this.unshown = [];
  }

  // Like calls together.
  groups() {
    return [...Map.groupBy(this.rows.values(), ({ call }) => JSON.stringify([call.tool, call.rules, call.subject.agent]))];
  }

  static isOpenToAnswers = (row) => !row.outcome && !row.isChanged && !row.isSending && row.sentWith === undefined;

  // Fetches the call whole. What is answered is what this gave.
  static async read(row) {
    const [call] = (await api("approvals", { session: row.call.session, ask: row.call.ask })).held;
    if (call?.time === row.call.time) Object.assign(row, { call, now: call, isChanged: false, isRefusedAsStale: false, isRead: true, note: undefined });
  }

  static async answer(row, approved, { reason, remember, args }) {
    const { session, ask, digest } = row.call;
    Object.assign(row, { isSending: true, isSelected: false, note: undefined });
    try {
      const answer = { session, ask, digest, approved, args, reason: reason || undefined, remember: approved && remember ? "session" : undefined };
      const decision = await api("approvals", {}, { ...answer, signature: await signature(row.call, approved, args) });
      if (decision.error?.code === "timeout") {
        row.sentWith = row.now.digest;
        row.note = `Your ${approved ? "approval" : "refusal"} is sent, but no worker has taken it yet. If it reached the log, it counts once one does, before any later answer.`;
      } else if (decision.verdict === "ask") {
        if (args) await Queue.read(row);
        row.note = decision.granted_by ? "Your approval is counted." : "It was judged again, and there is a new reason to ask.";
      } else if (decision.resolves) {
        const denied_by = (decision.hits ?? []).filter((hit) => hit.verdict === "deny" && hit.mode === "enforce" && !hit.waived).map((hit) => hit.rule);
        row.outcome ??= outcomeOf({ ...answer, verdict: decision.verdict, outcome: decision.reason, changed: decision.changed, denied_by });
      } else row.note = decision.reason;
    } catch (error) {
      row.note = error.message;
      if (error.code === "changed") row.isRefusedAsStale = row.isChanged = true;
    } finally {
      row.isSending = false;
    }
  }
}
