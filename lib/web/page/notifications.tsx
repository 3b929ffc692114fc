/** Tells a reader who is looking elsewhere that something has begun to wait. */
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Waiting } from "./fleet_state.tsx";
import { visible } from "./text.tsx";

/** Browsers have these only on loopback and over TLS. */
const isSupported = "Notification" in globalThis && "serviceWorker" in navigator;

export function NotifyButton(): ComponentChildren {
  const [isOffered, offer] = useState(isSupported && Notification.permission === "default");
  const ask = async (): Promise<void> =>
    offer(await Notification.requestPermission() === "default");
  return isOffered && <button type="button" onClick={ask}>Notify me</button>;
}

export function useNotifications(waiting: readonly Waiting[], isLoaded: boolean): void {
  const known = useRef<Set<string> | undefined>(undefined);
  useEffect(() => {
    if (!isLoaded) return;
    const fresh = waiting.filter(({ key }) => known.current?.has(key) === false);
    known.current = new Set(waiting.map(({ key }) => key));
    if (!isSupported || Notification.permission !== "granted" || document.hasFocus()) return;
    fresh.forEach(notify);
  }, [isLoaded, waiting.map(({ key }) => key).join("\n")]);
}

async function notify({ name, what }: Waiting): Promise<void> {
  await navigator.serviceWorker.register("worker.js");
  const worker = await navigator.serviceWorker.ready;
  await worker.showNotification(`${name} needs you`, { body: visible(what), tag: name });
}
