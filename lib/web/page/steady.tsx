/**
 * Buttons whose press cannot be taken back. They sleep for a moment after they appear, move or change
 * their meaning, since a tap that comes then was meant for whatever was there before.
 */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Longer than a finger that is already on its way takes to land. */
const SETTLE_MS = 600;
const LOOK_MS = 50;
/** Less than this is rounding. */
const LEAST_MOVE_PX = 2;

/** How far the page has scrolled itself, all told. Any other scrolling is the reader's own. */
let scrolledByPage = 0;

/** Scrolls the page, as opposed to the reader scrolling it. */
export function scrollPageTo(top: number): void {
  const before = scrollY;
  scrollTo(0, top);
  scrolledByPage += scrollY - before;
}

/** Scrolls the page as little as brings `element` into view. */
export function bringIntoView(element: Element | null): void {
  const before = scrollY;
  element?.scrollIntoView({ block: "nearest" });
  scrolledByPage += scrollY - before;
}

/** Where an element is in the window, and where it would be if the reader had never scrolled. */
interface Position {
  readonly left: number;
  readonly top: number;
  readonly unscrolledTop: number;
}

function positionOf(element: Element): Position {
  const { left, top } = element.getBoundingClientRect();
  return { left, top, unscrolledTop: top + scrollY - scrolledByPage };
}

function hasMoved(from: Position, to: Position): boolean {
  const differs = (key: keyof Position): boolean => Math.abs(from[key] - to[key]) >= LEAST_MOVE_PX;
  return differs("left") || (differs("top") && differs("unscrolledTop"));
}

interface Props {
  /** What a press would act on. The button sleeps again when this changes. */
  readonly meaning?: unknown;
  readonly class?: string;
  readonly disabled?: boolean;
  onPress(): void;
  readonly children: ComponentChildren;
}

export function SteadyButton({ meaning, disabled, onPress, ...rest }: Props): ComponentChildren {
  const button = useRef<HTMLButtonElement>(null);
  /** Looks where the button is, and says whether it has been there for long enough. */
  const look = useRef<() => boolean>(() => false);
  const [isAwake, setAwake] = useState(false);
  useLayoutEffect(() => {
    let position = positionOf(button.current!);
    let stillSince = performance.now();
    look.current = () => {
      const present = positionOf(button.current!);
      if (hasMoved(position, present)) stillSince = performance.now();
      position = present;
      const hasSettled = performance.now() - stillSince >= SETTLE_MS;
      setAwake(hasSettled);
      return hasSettled;
    };
    look.current();
    const timer = setInterval(look.current, LOOK_MS);
    // Most moves change the page's height, and are then seen before they are painted.
    const resizing = new ResizeObserver(look.current);
    resizing.observe(document.body);
    return () => {
      clearInterval(timer);
      resizing.disconnect();
    };
  }, [meaning]);
  return (
    <button
      {...rest}
      type="button"
      ref={button}
      disabled={disabled}
      // A button that is disabled outright would lose the focus of someone who uses the keyboard.
      aria-disabled={!isAwake}
      onMouseDown={keepFocus}
      onClick={() => look.current() && onPress()}
    />
  );
}

/** Leaves the keyboard where it is. On a button, each space that is typed next would press it again. */
export function keepFocus(event: Event): void {
  event.preventDefault();
}
