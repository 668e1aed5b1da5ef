import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { commands, env, window } from "vscode";
import { saveSetting, setting } from "./settings";

function runnable(path: string) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The setting, else PATH. A relative path would resolve inside some repository, so it never counts. */
export function findServer(): string | undefined {
  const chosen = setting("serverPath")?.replace(/^~(?=[\\/])/, homedir);
  // An editor started from a dock often lacks the folder that uv and pipx install to.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  const program = process.platform === "win32" ? "draftline.exe" : "draftline";
  const candidates = chosen ? [chosen] : folders.map((folder) => join(folder, program));
  return candidates.filter((path) => isAbsolute(path)).find(runnable);
}

export function whyNotFound() {
  const chosen = setting("serverPath");
  return chosen
    ? `The setting draftline.serverPath is "${chosen}", which is not the absolute path of a program.`
    : "The draftline program is not on PATH.";
}

export async function explainInstall() {
  const detail =
    "In a clone of the Draftline repository, with Python 3.11 or later, run\n\n" +
    "uv tool install .\n\nor\n\npip install .\n\n" +
    "If it is installed already, in a virtual environment say, choose the draftline program.";
  const [copy, choose, retry] = ["Copy Command", "Choose Program…", "Look Again"];
  const choice = await window.showInformationMessage(
    "Get the Draftline server",
    { modal: true, detail },
    choose,
    copy,
    retry,
  );
  if (choice === copy) await env.clipboard.writeText("uv tool install .");
  if (choice === retry) await commands.executeCommand("draftline.ui.restart");
  if (choice === choose) {
    const [program] = (await window.showOpenDialog({ title: "Choose the draftline program" })) ?? [];
    if (program) await saveSetting("serverPath", program.fsPath);
  }
}
