// Written by `savoir connect` and removed by `savoir disconnect`: edits here do not last.
import { execFile } from "node:child_process";

const SAVOIR = "savoir";

/**
 * What `savoir hook` adds for an event. A failure adds nothing, so the prompt goes through.
 * @param {object} event
 * @returns {Promise<string | undefined>}
 */
function hook(event) {
  return new Promise((resolve) => {
    const child = execFile(SAVOIR, ["hook", "--agent", "opencode"], { timeout: 10_000 }, (_, stdout) => {
      try {
        resolve(JSON.parse(stdout).hookSpecificOutput.additionalContext);
      } catch {
        resolve(undefined);
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  });
}

/** @typedef {{ id: string, type: string, text?: string, synthetic?: boolean }} Part */

/** @param {{ directory: string }} project */
export const Savoir = async ({ directory }) => ({
  /** @type {(input: { sessionID: string }, output: { parts: Part[] }) => Promise<void>} */
  "chat.message": async ({ sessionID }, { parts }) => {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const last = typed.at(-1);
    if (!last) return;
    const prompt = typed.map((part) => part.text).join("\n");
    const text = await hook({ hook_event_name: "UserPromptSubmit", session_id: sessionID, cwd: directory, prompt });
    // A synthetic part stays in the conversation, and is not shown as the user's words.
    if (text) parts.push({ ...last, id: `${last.id}-savoir`, text, synthetic: true });
  },
  /** @type {(input: { event: { type: string, properties: { sessionID?: string } } }) => Promise<void>} */
  event: async ({ event }) => {
    if (event.type !== "session.compacted") return;
    await hook({ hook_event_name: "SessionStart", source: "compact", session_id: event.properties.sessionID });
  },
});
