/** A session's live terminal. It only watches until the reader chooses to drive. */
import type { Terminal } from "@xterm/xterm";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { encode } from "../../bytes.ts";
import type { TerminalNews } from "../../client/local/terminal_link.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { pathOf, useFetched } from "./api.tsx";
import { FONT, openEmulator } from "./emulator.tsx";
import { follow, type Following } from "./follow.tsx";
import { keepFocus } from "./steady.tsx";
import { Block, ErrorNote } from "./text.tsx";

/** Past this, the backlog is dropped for a new paint. A browser cannot make a WebSocket wait. */
const MAX_UNPARSED_BYTES = 2 << 20;
/** The type shrinks to show a whole row, down to what can still be read. */
const FONT_PX = { least: 10, most: 14, fitted: 12 };
/** What xterm.js keeps for its scroll bar, and our padding. */
const MARGIN_PX = 30;
const LINE_HEIGHT = 1.2;
/** The share of the window's height that a fitted terminal takes. */
const HEIGHT_SHARE = 0.55;
/** The keys that a phone's keyboard lacks. */
const KEYS = [
  ["Esc", "\x1b"],
  ["Tab", "\t"],
  ["Up", "\x1b[A"],
  ["Down", "\x1b[B"],
  ["Left", "\x1b[D"],
  ["Right", "\x1b[C"],
  ["Enter", "\r"],
  ["Ctrl+C", "\x03"],
];

export function TerminalPane({ session }: { session: SessionInfo }): ComponentChildren {
  return session.state === "running" ? <Live session={session} /> : <LastScreen {...session} />;
}

function LastScreen({ name }: { name: string }): ComponentChildren {
  const { value, error } = useFetched<{ lines: string[] }>(pathOf("sessions", name, "screen"));
  return (
    <>
      <p class="facts">It is not running. This was its last screen.</p>
      {value && <Block value={value.lines.join("\n")} isOutput />}
      <ErrorNote error={error} />
    </>
  );
}

function Live({ session: { name, step } }: { session: SessionInfo }): ComponentChildren {
  const [isDriving, setDriving] = useState(false);
  const [problem, setProblem] = useState<string>();
  const frame = useRef<HTMLDivElement>(null);
  const toggle = useRef<HTMLButtonElement>(null);
  const emulator = useRef<Terminal | null>(null);
  const connection = useRef<Following | null>(null);
  /** The size to ask for, by the next connection only: a later one must not undo another driver's. */
  const sizeQuery = useRef("");

  useLayoutEffect(() => {
    const screen = frame.current!;
    const terminal = emulator.current = openEmulator(screen.firstChild as HTMLElement);
    terminal.attachCustomKeyEventHandler((event) => {
      const leaves = event.ctrlKey && event.key === "]";
      if (leaves) toggle.current!.focus();
      // A viewer's keys stay the browser's, so that Tab moves on.
      return !leaves && !terminal.options.disableStdin;
    });
    const touches = new AbortController();
    scrollByTouch(terminal, screen, touches.signal);
    const fitType = (): void => fitTypeTo(terminal, screen);
    const widths = new ResizeObserver(fitType);
    widths.observe(screen);
    terminal.onResize(fitType);
    function path(): string {
      const query = `mode=${isDriving ? "drive" : "view"}${sizeQuery.current}`;
      sizeQuery.current = "";
      return `${pathOf("sessions", name, "terminal")}?${query}`;
    }
    const link = connection.current = join(terminal, path, setProblem);
    terminal.options.disableStdin = !isDriving;
    if (isDriving) terminal.focus();
    return () => {
      link.stop();
      touches.abort();
      widths.disconnect();
      terminal.dispose();
    };
  }, [isDriving]);

  function switchMode(): void {
    const warning = "Driving marks this step as influenced by a person, for good. Drive it?";
    if (isDriving || !step || confirm(warning)) setDriving(!isDriving);
  }

  function fitSession(): void {
    const cols = Math.floor((frame.current!.clientWidth - MARGIN_PX) / cellWidth(FONT_PX.fitted));
    const rows = Math.floor(HEIGHT_SHARE * innerHeight / (LINE_HEIGHT * FONT_PX.fitted));
    sizeQuery.current = `&cols=${Math.max(cols, 20)}&rows=${Math.max(rows, 10)}`;
    connection.current!.reconnect();
    emulator.current!.focus();
  }

  function press(keys: string): void {
    const terminal = emulator.current!;
    terminal.input(terminal.modes.applicationCursorKeysMode ? keys.replace("[", "O") : keys);
    terminal.focus();
  }

  return (
    <section aria-label="Terminal" class="fields">
      <div class="actions">
        <button type="button" ref={toggle} onMouseDown={keepFocus} onClick={switchMode}>
          {isDriving ? "Stop driving" : "Drive"}
        </button>
        {isDriving && (
          <button type="button" onMouseDown={keepFocus} onClick={fitSession}>Resize to fit</button>
        )}
        <span class="facts">
          {isDriving
            ? <span class="for-keyboards">Ctrl+] takes the keyboard out of the terminal.</span>
            : "Watching. Drive to type."}
        </span>
      </div>
      <div class="screen" ref={frame} data-driving={isDriving}>
        <div />
      </div>
      {isDriving && (
        <div class="actions keys">
          {KEYS.map(([label, keys]) => (
            <button
              key={label}
              type="button"
              onMouseDown={keepFocus}
              onClick={() => press(keys)}
            >
              {label}
            </button>
          ))}
        </div>
      )}
      <ErrorNote error={problem} />
    </section>
  );
}

/** Feeds `terminal` from the WebSocket at `path`, and sends its keys there. */
function join(terminal: Terminal, path: () => string, tell: (problem?: string) => void): Following {
  let unparsed = 0;
  const link = follow<TerminalNews>({
    path,
    onNews(news): void {
      if (news.type !== "size") return;
      tell(undefined);
      // Output that is still to be parsed belongs to the old screen.
      terminal.write("", () => {
        terminal.reset();
        terminal.resize(news.cols, news.rows);
      });
    },
    onBytes(bytes): void {
      if (unparsed > MAX_UNPARSED_BYTES) return link.reconnect();
      unparsed += bytes.length;
      terminal.write(bytes, () => unparsed -= bytes.length);
    },
    onLost: (error) =>
      tell(`${error ?? "The terminal is cut off"}. Keys are dropped until it is back.`),
  });
  terminal.onData((keys) => link.send(encode(keys)));
  terminal.onBinary((bytes) => link.send(Uint8Array.from(bytes, (char) => char.charCodeAt(0))));
  return link;
}

/** xterm.js scrolls its history only by the wheel. At either end of it, a finger scrolls the page. */
function scrollByTouch(terminal: Terminal, frame: HTMLElement, signal: AbortSignal): void {
  let lastY = 0;
  frame.addEventListener("touchstart", ({ touches }) => lastY = touches[0].clientY, { signal });
  frame.addEventListener("touchmove", (event) => {
    const rowPx = terminal.element!.clientHeight / terminal.rows;
    const moved = lastY - event.touches[0].clientY;
    const { viewportY, baseY } = terminal.buffer.active;
    if (moved < 0 ? viewportY === 0 : viewportY === baseY) return;
    if (event.cancelable) event.preventDefault();
    const rows = Math.trunc(moved / rowPx);
    terminal.scrollLines(rows);
    lastY -= rows * rowPx;
  }, { signal, passive: false });
}

function cellWidth(fontPx: number): number {
  const ruler = document.createElement("canvas").getContext("2d")!;
  ruler.font = `${fontPx}px ${FONT}`;
  return ruler.measureText("W").width;
}

function fitTypeTo(terminal: Terminal, frame: HTMLElement): void {
  const room = (frame.clientWidth - MARGIN_PX) / terminal.cols;
  const fitting = Math.floor(room / cellWidth(FONT_PX.most) * FONT_PX.most);
  terminal.options.fontSize = Math.min(Math.max(fitting, FONT_PX.least), FONT_PX.most);
}
