// The shapes in docs/protocol.md.

export type Word = [line: number, from: number, to: number];

export interface Hunk {
  id: number;
  kind: "edit" | "create" | "delete" | "move";
  start: number;
  end: number;
  old: string[];
  new: string[];
  oldWords: Word[];
  newWords: Word[];
  conflict: boolean;
  confirm: boolean;
  to: { uri: string; name: string } | null;
}

export interface ProposedFile {
  uri: string;
  name: string;
  version: number | null;
  warning: string;
  hunks: Hunk[];
}

export interface Check {
  state: "passed" | "failed" | "already_failing" | "untrusted" | "running" | "not_run";
  stale: boolean;
  command: string;
  label: string;
}

export interface Proposal {
  check?: Check;
  files: ProposedFile[];
}

export const ROLES = ["system", "user", "assistant", "tool"] as const;

export interface Status {
  model: string;
  busy: boolean;
  queued: number;
  conversation: string | null;
  context: Record<(typeof ROLES)[number], number> & { window: number; label: string };
}

export type ChatEvent =
  | { type: "reset" }
  | { type: "asked"; turn: number; prompt: string }
  | { type: "text" | "reasoning" | "retry"; text: string }
  | { type: "tool"; id: string; name: string; summary: string }
  | { type: "output"; id: string; text: string }
  | { type: "input"; id: string }
  | { type: "result"; id: string; text: string; failed: boolean }
  | { type: "preparing"; text: string; fraction: number | null }
  | { type: "notice"; text: string; level: "info" | "warning" | "error" }
  | { type: "offer"; text: string; title: string; command: string; arguments: unknown[] }
  | { type: "ended"; turn: number; outcome: "done" | "stopped" | "failed"; text: string };

export interface Question {
  id: number | string;
  kind: string;
  title: string;
  detail: string;
  choices: string[];
  showDiff: boolean;
}

export interface Position {
  line: number;
  character: number;
}

/** What a prompt is about. */
export interface Subject {
  uri?: string;
  range?: { start: Position; end: Position };
  diagnostics?: unknown[];
}

export const hunkIds = (files: ProposedFile[]) => files.flatMap((file) => file.hunks.map((hunk) => hunk.id));

export const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
