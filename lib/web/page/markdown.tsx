/**
 * An agent's Markdown. It is only parsed, and each piece becomes an element of our own choosing, so
 * HTML in it stays text. An image becomes a link, since fetching one could carry data away.
 */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Block, visible } from "./text.tsx";

/** The parser's time can grow with the square of the length. A longer message is shown as it is. */
const MAX_LENGTH = 50_000;
const LINK_PROTOCOLS = ["http:", "https:", "mailto:"];
/** A browser takes many seconds to lay out a table with more. */
const MAX_COLUMNS = 50, MAX_CELLS = 10_000;
const ENTITY = /&(?:\w{2,32}|#\d{1,7}|#x[\da-f]{1,6});/gi;

export function Markdown({ text }: { text: string }): ComponentChildren {
  return useMemo(() => {
    if (text.length > MAX_LENGTH) return <Block value={text} />;
    try {
      return <div class="markdown">{all(Lexer.lex(text))}</div>;
    } catch {
      // It is nested too deeply for the stack.
      return <Block value={text} />;
    }
  }, [text]);
}

function all(tokens: readonly Token[]): ComponentChildren {
  return tokens.map((token) => one(token as MarkedToken));
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return h(token.depth <= 2 ? "h2" : "h3", {}, all(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, {}, all(token.tokens));
    case "br":
    case "hr":
      return h(token.type, {});
    case "code":
      return <Block value={token.text} />;
    case "codespan":
      return <code>{visible(token.text)}</code>;
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { start: token.start === "" ? undefined : token.start },
        token.items.map((item, at) => <li key={at}>{all(item.tokens)}</li>),
      );
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "link":
      return link(token.href, token.text, all(token.tokens), token.raw);
    case "image":
      return link(token.href, "", `Image: ${visible(token.text)}`, token.raw);
    case "text":
      if (token.tokens) return all(token.tokens);
      return visible(token.text.replace(ENTITY, characterOf));
    case "escape":
      return token.text;
    default:
      return visible(token.raw);
  }
}

/** What an entity stands for. It holds no markup, and the document that reads it is never shown. */
function characterOf(entity: string): string {
  return new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent;
}

function table({ header, rows, raw }: Tokens.Table): ComponentChildren {
  if (header.length > MAX_COLUMNS || header.length * rows.length > MAX_CELLS) {
    return <Block value={raw} />;
  }
  const row = (tag: string, cells: Tokens.TableCell[]): ComponentChildren => (
    <tr>{cells.map(({ tokens, align }) => h(tag, { class: align }, all(tokens)))}</tr>
  );
  return (
    <table tabIndex={0}>
      <thead>{row("th", header)}</thead>
      <tbody>{rows.map((cells) => row("td", cells))}</tbody>
    </table>
  );
}

/** A phone cannot hover, so a link whose words are not its address says where it leads. */
function link(
  href: string,
  words: string,
  label: ComponentChildren,
  raw: string,
): ComponentChildren {
  const url = URL.canParse(href) ? new URL(href) : undefined;
  // An address of this server could make the page forget its token.
  if (!url || !LINK_PROTOCOLS.includes(url.protocol) || url.origin === location.origin) {
    return visible(raw);
  }
  const isPlain = !url.username && [words, `http://${words}`, `mailto:${words}`]
    .some((address) =>
      URL.canParse(address) && new URL(address).href === url.href && /^[!-~]+$/.test(words)
    );
  return (
    <>
      <a href={url.href} target="_blank" rel="noopener noreferrer">{label}</a>
      {!isPlain && <span class="facts">{` (${url.host || url.pathname})`}</span>}
    </>
  );
}
