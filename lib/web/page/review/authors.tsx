/** Names the turn that wrote each run of added lines. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { LineAuthor } from "../../blame_routes.ts";
import { call, pathOf } from "../api.tsx";
import { linkTo } from "../place.tsx";
import { visible } from "../text.tsx";
import type { NumberedLine } from "./patch_files.ts";

/** The authors of `path` in the checkout of `session`. They are read again when `patch` changes. */
export function useAuthors(session: string | undefined, path: string, patch: string): LineAuthor[] {
  const [found, setFound] = useState<{ patch?: string; authors: LineAuthor[] }>({ authors: [] });
  useEffect(() => {
    if (session === undefined) return;
    let isWanted = true;
    call<LineAuthor[]>(`${pathOf("sessions", session, "blame")}?${new URLSearchParams({ path })}`)
      // A file that is gone, binary or too large has no authors, and its diff is whole without them.
      .then((authors) => isWanted && setFound({ patch, authors }), () => {});
    return () => void (isWanted = false);
  }, [session, path, patch]);
  return found.patch === patch ? found.authors : [];
}

/** The author of an added line, unless the file has changed there since the diff was made. */
function authorOf(authors: LineAuthor[], line: NumberedLine | undefined): LineAuthor | undefined {
  const author = line?.kind === "added" ? authors[line.number! - 1] : undefined;
  return author?.text.trimEnd() === line?.text.slice(1).trimEnd() ? author : undefined;
}

function describe({ session, turn, agent, intervened, doubt }: LineAuthor): string {
  const who = turn === null ? "No turn is known" : `${session}, turn ${turn}, ${agent}`;
  return visible([who, intervened && "steered", doubt].filter(Boolean).join("; "));
}

/** A heading for the line `at` of `lines`, if its author is not that of the line before. */
export function Author(
  { authors, lines, at }: { authors: LineAuthor[]; lines: NumberedLine[]; at: number },
): ComponentChildren {
  const [before, author] = [authorOf(authors, lines[at - 1]), authorOf(authors, lines[at])];
  if (!author || (before && describe(before) === describe(author))) return null;
  return (
    <p class="author facts">
      {author.canBeOpened
        ? (
          <a href={linkTo("sessions", author.session!, "changes", `${author.turn}`)}>
            {describe(author)}
          </a>
        )
        : describe(author)}
    </p>
  );
}
