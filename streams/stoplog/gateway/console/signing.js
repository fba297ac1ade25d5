// An approver's private key. It stays in this tab, and cannot be read back out of it.

import { api } from "./api.js";

let key = null;
export let keyName = null;

export function forgetKey() {
  key = keyName = null;
}

export async function chooseKey(file) {
  if (!crypto.subtle) throw new Error("A browser signs only over https. Use `stoplog approvals approve --key`.");
  try {
    const bytes = Uint8Array.from(atob((await file.text()).replace(/-----.*-----|\s/g, "")), (c) => c.charCodeAt(0));
    key = await crypto.subtle.importKey("pkcs8", bytes, "Ed25519", false, ["sign"]);
    keyName = file.name;
  } catch {
    throw new Error("That file is not a private key. Choose the one that `stoplog approvals keygen` wrote.");
  }
}

export async function signature(call, approved, args) {
  if (!key && call.signed) throw new Error("This call needs your signature. Choose your key file first.");
  if (!key) return undefined;
  const said = args ? (await api("approvals/change", {}, { session: call.session, ask: call.ask, args })).answer : approved ? "approve" : "refuse";
  const statement = new TextEncoder().encode(`stoplog approval v1\n${call.digest}\n${said}`);
  return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.sign("Ed25519", key, statement))));
}
