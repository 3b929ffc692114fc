/** The turn machine's waits, in milliseconds, each with the behaviour of a CLI that calls for it. */

/** Codex and Copilot draw their box first and a start-up dialog over it later: the slower, the later. */
export const FIRST_BOX_LEAST_MS = 700;
export const FIRST_BOX_MOST_MS = 4000;
/** How long a box that the profile calls a stand-in is distrusted. */
export const STAND_IN_BOX_MS = 20_000;

/** A dialog may be drawn in several writes. */
export const DIALOG_SETTLE_MS = 250;
/** The record of a tool call may trail the dialog that asks about it. */
export const CALL_RECORD_MS = 1000;
/** A dialog vanishes for a moment when the window is resized. */
export const REDRAW_MS = 400;
/** An answered start-up dialog stays on the screen while Gemini restarts itself. */
export const ANSWERED_DIALOG_LINGERS_MS = 10_000;

/** How long a prompt or a box must show for the screen to be idle, and not between two frames. */
export const LINE_IDLE_MS = 60;
export const BOX_IDLE_MS = 150;
/** How long a CLI's record may trail its screen. It is also how long a person's Enter may. */
export const EVIDENCE_MS = 2000;
/** With no sign of work to wait for, how long a reply must stand still. */
export const STILL_MS = 1000;
/** Work that leaves nothing on the screen is more often a pause than an empty reply. */
export const EMPTY_REPLY_MS = 5000;
/** A spinner that has not moved for this long is not turning. Status lines redraw less often. */
export const SPINNER_MS = 500;

/** How long a busy machine may take to show a paste or a mode, and to move a menu's pointer. */
export const ECHO_MS = 10_000;
export const MOVE_MS = 3000;

/** Gemini takes an Enter that closely follows a paste for a line break, so it is pressed again. */
export const ENTER_AGAIN_MS = 1500;
export const MAX_ENTERS = 3;
/** How often a prompt is typed, when what appears on the screen breaks that off or loses it. */
export const MAX_ATTEMPTS = 3;
/** A prompt that nothing confirms for this long has failed. */
export const UNCONFIRMED_MS = 30_000;
/** A cancel key is lost if it lands between two of a turn's steps, so it is pressed again. */
export const CANCEL_AGAIN_MS = 2500;
export const MAX_CANCELS = 4;

/** Keys that a person has just pressed may not show yet, and more are likely. */
export const NO_TYPING_AFTER_KEY_MS = 750;
/** A reply that is read from the screen is sent on no more often than this. */
export const STREAM_GAP_MS = 200;
/** After this long with no progress, the status says what is being waited for. */
export const EXPLAIN_WAIT_MS = 4000;
