// Written by `savoir connect` and removed by `savoir disconnect`: edits here do not last.
import { execFile } from "node:child_process";

const SAVOIR = "savoir";
/** Each step of the assistant is a message, so one turn may have many. */
const MESSAGES = 60;

/**
 * @typedef {{ status: string, input?: Record<string, unknown>, output?: string }} Call
 * @typedef {{ id: string, type: string, text?: string, synthetic?: boolean, tool?: string, state?: Call }} Part
 * @typedef {{ info: { role: string, summary?: unknown, time: { created: number } }, parts: Part[] }} Message
 * @typedef {{ path: { id: string }, query?: { limit: number } }} Query
 * @typedef {object} Sessions
 * @property {(query: Query) => Promise<{ data?: Message[] }>} messages
 * @property {(query: Query) => Promise<{ data?: { parentID?: string } }>} get
 */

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

/**
 * What savoir reads of a part: no file's content, and no tool's output.
 * @param {Part} part
 * @returns {object[]}
 */
function outline({ type, text, synthetic, tool, state }) {
  if (type === "compaction" || (type === "text" && !synthetic)) return [{ type, text }];
  if (state?.status !== "completed") return [];
  const { name, filePath, command } = state.input ?? {};
  const loaded = state.output?.match(/<skill_content name="([^"]+)"/)?.[1];
  return [{ type, tool, input: { name, filePath, command }, loaded }];
}

/**
 * The fields of an event that tell of its conversation. A failure only costs that context.
 * @param {Sessions} sessions
 * @param {string} id
 */
async function conversation(sessions, id) {
  try {
    const [recent, session] = await Promise.all([
      sessions.messages({ path: { id }, query: { limit: MESSAGES } }),
      sessions.get({ path: { id } }),
    ]);
    const messages = recent.data
      ?.filter(({ info }) => info.summary !== true)
      .map(({ info, parts }) => ({ role: info.role, time: info.time.created, parts: parts.flatMap(outline) }));
    return { messages, parent_session_id: session.data?.parentID };
  } catch {
    return {};
  }
}

/** @param {{ directory: string, client: { session: Sessions } }} project */
export const Savoir = async ({ directory, client }) => {
  /**
   * By session. The model goes on after a compaction, so it has the note from here until the next
   * prompt brings one that stays.
   * @type {Map<string | undefined, Promise<string | undefined>>}
   */
  const notes = new Map();
  return {
    /** @type {(input: { sessionID: string }, output: { parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const last = typed.at(-1);
      if (!last) return;
      const prompt = typed.map((part) => part.text).join("\n");
      const event = { hook_event_name: "UserPromptSubmit", session_id: sessionID, cwd: directory, prompt };
      const text = await hook({ ...event, ...(await conversation(client?.session, sessionID)) });
      notes.delete(sessionID);
      // A synthetic part stays in the conversation, and is not shown as the user's words.
      if (text) parts.push({ ...last, id: `${last.id}-savoir`, text, synthetic: true });
    },
    /** @type {(input: { event: { type: string, properties: { sessionID?: string } } }) => Promise<void>} */
    event: async ({ event }) => {
      if (event.type !== "session.compacted") return;
      const id = event.properties.sessionID;
      notes.set(id, hook({ hook_event_name: "SessionStart", source: "compact", session_id: id, cwd: directory }));
      await notes.get(id);
    },
    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const note = await notes.get(sessionID);
      if (note) system.push(note);
    },
  };
};
