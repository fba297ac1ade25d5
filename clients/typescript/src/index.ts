export { Client, type ClientOptions } from "./client.js";
export type { Decision, Event } from "./records.js";
export { Denied } from "./reporter.js";
export { http, type Transport } from "./transport.js";
