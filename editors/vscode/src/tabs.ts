import { type Tab, TabInputText, TabInputTextDiff, window } from "vscode";

export const tabs = () => window.tabGroups.all.flatMap((group) => group.tabs);

/** The document of a text tab, or the right side of a diff. */
export function shownIn({ input }: Tab) {
  if (input instanceof TabInputTextDiff) return input.modified;
  return input instanceof TabInputText ? input.uri : undefined;
}
