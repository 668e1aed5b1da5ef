// What the extension and the chat's webview say to each other.
import type { ChatEvent, Check, Question, Status, Subject } from "../protocol";

/** Why the server is not running, and what the user can do about it. */
export interface Obstacle {
  text: string;
  actions: { title: string; command: string }[];
}

export interface FileSummary {
  uri: string;
  name: string;
  warning: string;
  note: string;
  conflicts: number;
  added: number;
  removed: number;
  shown: number[];
}

export interface NamedSubject {
  label: string;
  subject: Subject;
}

/** The parts of the chat that are redrawn whole. */
export interface Panels {
  status: { status?: Status; obstacle?: Obstacle };
  proposal: { check?: Check; files: FileSummary[] };
  questions: Question[];
  subject: NamedSubject | null;
}

export type ToChat =
  | { type: "events"; events: ChatEvent[] }
  | { [K in keyof Panels]: { type: K; value: Panels[K] } }[keyof Panels]
  | { type: "compose"; subject?: NamedSubject }
  | { type: "editLast" }
  | { type: "reply"; id: number; result?: unknown; failed?: boolean };

export type FromChat =
  | { type: "ready" }
  | { type: "call"; id: number; command: string; argument?: unknown }
  | { type: "answer"; question: Question["id"]; choice: string }
  | { type: "open"; path: string; line: number }
  | { type: "remedy"; index: number };

/** How much of one command's output the chat keeps, in characters. */
export const OUTPUT_TAIL = 20_000;

/** Appends an event, joining it to the last where it only continues it. */
export function append(events: ChatEvent[], event: ChatEvent) {
  const last = events.at(-1);
  if (event.type === "reset") events.length = 0;
  if (event.type === "preparing" && last?.type === "preparing") events.pop();
  if (event.type === "output" && last?.type === "output" && last.id === event.id)
    last.text = (last.text + event.text).slice(-OUTPUT_TAIL);
  else if ((event.type === "text" || event.type === "reasoning") && last?.type === event.type)
    last.text += event.text;
  else events.push({ ...event });
}
