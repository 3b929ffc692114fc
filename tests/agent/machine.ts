/** Drives the turn machine by hand, with a clock that moves only when told. */
import { next } from "../../lib/agent/machine/machine.ts";
import { initialState } from "../../lib/agent/machine/state.ts";

export const EMPTY = { kind: "input", draft: "", top: 0 };
export const WORKING = { kind: "working" };
export const UNKNOWN = { kind: "unknown", text: "?", asking: false };
export const STOP = { type: "stop", graceMs: 0 };
export const ANSWERED = { type: "stop", graceMs: 60 };
export const draft = (draft) => ({ ...EMPTY, draft });
export const dialog = (text) => ({
  kind: "dialog",
  approval: true,
  dialog: { text, labels: ["Yes", "No"], selected: 0, layout: "numbered" },
});
export const look = (reading, text = "") => ({
  type: "look",
  reading,
  quietMs: 60_000,
  blocked: false,
  gained: () => ({ text, fresh: text !== "", truncated: false }),
  showsPrompts: () => true,
  typedPrompt: () => text || undefined,
});
export const reported = (text) => ({ type: "prompt", text, conversation: "c" });

/** A machine whose child is up, and a clock that moves only when told. */
export function machine({ evidence = true, line = false, streamScreen = false } = {}) {
  const self = {
    now: 0,
    effects: [],
    state: initialState(
      {
        readsLines: line,
        showsWork: !line,
        evidence,
        streamScreen,
        options: [],
        clearCommands: ["clear"],
      },
      "id",
    ),
    feed(input) {
      const { state, effects } = next(self.state, input, self.now);
      self.state = state;
      self.effects.push(...effects);
      return effects;
    },
    signal: (signal) => self.feed({ type: "signal", signal }),
    shows(reading, ms, text) {
      for (const end = self.now + ms; self.now <= end; self.now += 50) {
        self.feed(look(reading, text));
      }
    },
    send(turn, text) {
      self.feed({ type: "prompt", turn, text });
      self.shows(EMPTY, 700);
      self.feed({ type: "typed", task: "prompt", typed: "done" });
    },
    events: (type) => self.effects.flatMap(({ event }) => event?.type === type ? [event] : []),
    tasks: () => self.effects.flatMap(({ task }) => task ?? []),
  };
  self.feed({ type: "started", evidence, resumed: false });
  self.shows(EMPTY, 1000);
  return self;
}
