/** The answers that a request takes: buttons, ticks and words. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { OpenRequest } from "../../client/requests.ts";
import type { Option } from "../../protocol/agent_messages.ts";
import { bringIntoView, SteadyButton } from "./steady.tsx";
import { visible } from "./text.tsx";

interface Props {
  readonly request: OpenRequest;
  readonly isOff: boolean;
  answer(chosen: Option[], text?: string): void;
}

const isLasting = ({ kind }: Option): boolean => kind.endsWith("_always");

export function Choices({ request, isOff, answer }: Props): ComponentChildren {
  const { kind, options, multiple } = request;
  const [text, setText] = useState("");
  const [ticked, setTicked] = useState<readonly string[]>([]);
  /** An answer that has been pressed once, and the doubt that it is asked about again. */
  const [doubted, setDoubted] = useState<{ chosen: Option[]; doubt: string }>();
  const textOption = options.find((option) => option.takesText);
  const hasWords = text.trim() !== "";
  const isTickable = (option: Option): boolean =>
    Boolean(multiple) && option.kind !== "reject_once";
  // Words are their own tick.
  const isTicked = (option: Option): boolean =>
    option.takesText ? hasWords : ticked.includes(option.id);
  const takesWords = (chosen: Option[]): boolean =>
    kind === "step" ||
    chosen.some((option) => option.takesText || option.kind.startsWith("reject"));
  const [wantsReason, setWantsReason] = useState(false);
  const refusal = kind === "approval" && !textOption &&
    options.find((option) => option.kind === "reject_once");

  function send(chosen: Option[]): void {
    setDoubted(undefined);
    answer(chosen, hasWords && takesWords(chosen) ? text : undefined);
  }

  function choose(chosen: Option[]): void {
    const doubt = [
      chosen.some(isLasting) && "This answers later requests too, without asking you.",
      hasWords && !takesWords(chosen) && "The words that you typed will not be sent with this.",
    ].filter(Boolean).join(" ");
    if (doubt) setDoubted({ chosen, doubt });
    else send(chosen);
  }

  function toggle({ id }: Option): void {
    setTicked(ticked.includes(id) ? ticked.filter((each) => each !== id) : [...ticked, id]);
  }

  function button(option: Option): ComponentChildren {
    const isUsual = kind === "approval" && option.kind === "allow_once";
    return (
      <SteadyButton
        key={option.id}
        class={isLasting(option) ? "plain" : isUsual ? "primary" : undefined}
        disabled={isOff || (option.takesText && !hasWords)}
        onPress={() => choose([option])}
      >
        {visible(option.label)}
        {isLasting(option) && "…"}
      </SteadyButton>
    );
  }

  const tickable = options.filter(isTickable);
  const pressable = options.filter((option) => !isTickable(option));
  return (
    <div class="fields">
      {tickable.filter((option) => !option.takesText).map((option) => (
        <label key={option.id} class="tick">
          <input
            type="checkbox"
            checked={isTicked(option)}
            onChange={() =>
              toggle(option)}
          />
          {visible(option.label)}
        </label>
      ))}
      {(kind === "step" || textOption) && (
        <label>
          {textOption ? visible(textOption.label) : "Note (optional)"}
          <input
            value={text}
            onInput={(event) => (setText(event.currentTarget.value), setDoubted(undefined))}
          />
        </label>
      )}
      <div class="actions">
        {multiple && (
          <SteadyButton
            class="primary"
            disabled={isOff || !tickable.some(isTicked)}
            onPress={() => choose(tickable.filter(isTicked))}
          >
            Answer
          </SteadyButton>
        )}
        {pressable.filter((option) => !isLasting(option)).map(button)}
      </div>
      {pressable.some(isLasting) && (
        <div class="lasting">{pressable.filter(isLasting).map(button)}</div>
      )}
      {refusal && !wantsReason && (
        <div class="lasting">
          <button type="button" class="plain" onClick={() => setWantsReason(true)}>
            Refuse with a reason…
          </button>
        </div>
      )}
      {refusal && wantsReason && (
        <>
          <label>
            Why not, or what to do instead
            <input
              value={text}
              onInput={(event) => (setText(event.currentTarget.value), setDoubted(undefined))}
            />
          </label>
          <div class="actions">
            <SteadyButton disabled={isOff || !hasWords} onPress={() => send([refusal])}>
              Refuse, and say why
            </SteadyButton>
          </div>
        </>
      )}
      {doubted && (
        <div class="note doubt" role="alert" ref={bringIntoView}>
          <p>{doubted.doubt}</p>
          <div class="actions">
            <button type="button" onClick={() => setDoubted(undefined)}>Go back</button>
            <SteadyButton meaning={doubted} disabled={isOff} onPress={() => send(doubted.chosen)}>
              Confirm: {visible(doubted.chosen.map(({ label }) => label).join(", "))}
            </SteadyButton>
          </div>
        </div>
      )}
    </div>
  );
}
