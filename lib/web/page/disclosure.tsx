import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

interface Props {
  readonly summary: ComponentChildren;
  readonly startsOpen?: boolean;
  readonly children: ComponentChildren;
}

/** A part that folds. What is in it is neither drawn nor fetched while it is closed. */
export function Disclosure({ summary, startsOpen = false, children }: Props): ComponentChildren {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && <div class="inside">{children}</div>}
    </details>
  );
}
