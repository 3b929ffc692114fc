/** xterm.js, set up to show a session under this page's Content Security Policy. */
import { UnicodeGraphemesAddon } from "@xterm/addon-unicode-graphemes";
import { Terminal } from "@xterm/xterm";

export const FONT = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
const QUERIES = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
];
const COLOUR_COMMANDS = [4, 10, 11, 12];

export function openEmulator(parent: HTMLElement): Terminal {
  const terminal = new Terminal({
    allowProposedApi: true,
    fontFamily: FONT,
    scrollback: 10_000,
    minimumContrastRatio: 4.5,
    theme: { background: "#0e1116", foreground: "#e3e7ee" },
  });
  // The host's model of the screen measures characters in the same way.
  terminal.loadAddon(new UnicodeGraphemesAddon());
  // The host answers the program's questions, and a second answer would reach it as keys.
  const { parser } = terminal;
  for (const query of QUERIES) parser.registerCsiHandler(query, () => true);
  for (const id of COLOUR_COMMANDS) parser.registerOscHandler(id, (data) => data.includes("?"));
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  terminal.open(parent);
  return terminal;
}

/**
 * xterm.js writes `style` elements and attributes, which the policy forbids. So it is given elements
 * that apply the same rules through the CSS object model, which only scripts can reach. Its own
 * `documentOverride` would be the place for this, but in 6.0.0 parts of it ignore that.
 */
const createElement = document.createElement.bind(document);
document.createElement = (tag: string) =>
  tag === "style" ? styleSheetElement() : tag === "span" ? styledSpan() : createElement(tag);

function styledSpan(): HTMLElement {
  const span = createElement("span");
  span.setAttribute = (name, value) => {
    if (name === "style") span.style.cssText = value;
    else Element.prototype.setAttribute.call(span, name, value);
  };
  return span;
}

function styleSheetElement(): HTMLElement {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  const element = createElement("template");
  Object.defineProperty(element, "textContent", { set: (rules) => sheet.replaceSync(rules) });
  element.remove = () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
    element.parentNode?.removeChild(element);
  };
  return element;
}
