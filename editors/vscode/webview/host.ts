// The webview's line to the extension.
import type { FromChat, ToChat } from "../src/chat/messages";

declare function acquireVsCodeApi(): {
  postMessage(message: FromChat): void;
  getState(): { version: 1; prompt: string } | undefined;
  setState(state: { version: 1; prompt: string }): void;
};

export const host = acquireVsCodeApi();

const waiting = new Map<number, (reply: ToChat & { type: "reply" }) => void>();
let calls = 0;

/** Runs a command of the server or the extension. The extension shows a failure, and this gives undefined. */
export function call<T = unknown>(command: string, argument?: unknown) {
  const id = ++calls;
  host.postMessage({ type: "call", id, command, argument });
  return new Promise<{ result: T } | undefined>((resolve) =>
    waiting.set(id, ({ result, failed }) => resolve(failed ? undefined : { result: result as T })),
  );
}

export function settle(reply: ToChat & { type: "reply" }) {
  waiting.get(reply.id)?.(reply);
  waiting.delete(reply.id);
}
