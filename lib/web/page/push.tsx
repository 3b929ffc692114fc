/** The switch for Web Push, which reaches a device while the page is closed. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Failure } from "../../failure.ts";
import { call, pathOf, useAction } from "./api.tsx";
import { NotifyButton } from "./notifications.tsx";
import { ErrorNote } from "./text.tsx";

/** Browsers have these only on loopback and over TLS; an iPhone, only for an installed page. */
const isSupported = "PushManager" in globalThis && "serviceWorker" in navigator;

// A tap on a notification makes the worker say where to go.
navigator.serviceWorker?.addEventListener("message", ({ data }) => location.hash = data);
navigator.serviceWorker?.startMessages();

async function currentSubscription(): Promise<PushSubscription | null | undefined> {
  const worker = await navigator.serviceWorker.getRegistration();
  return await worker?.pushManager.getSubscription();
}

async function subscribe(): Promise<void> {
  if (await Notification.requestPermission() !== "granted") {
    throw new Failure("Notifications are blocked for this page. Allow them in the browser.");
  }
  const { key } = await call<{ key: string }>(pathOf("push", "key"));
  await navigator.serviceWorker.register("worker.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  const options = { userVisibleOnly: true, applicationServerKey: key };
  // A subscription that was made with another server's key is in the way of a new one.
  const subscription = await pushManager.subscribe(options).catch(async () => {
    await (await currentSubscription())?.unsubscribe();
    return await pushManager.subscribe(options);
  });
  await call(pathOf("push", "subscribe"), subscription.toJSON());
}

async function unsubscribe(): Promise<void> {
  const subscription = await currentSubscription();
  if (!subscription) return;
  await call(pathOf("push", "unsubscribe"), { endpoint: subscription.endpoint });
  await subscription.unsubscribe();
}

export function PushSwitch(): ComponentChildren {
  const [isOn, setOn] = useState(false);
  const action = useAction("Push");
  const turn = (on: boolean): void =>
    action.run(() => (on ? subscribe() : unsubscribe()).then(() => setOn(on)));
  // The server pushes only under the token that was used to subscribe, so that is done again.
  useEffect(() => {
    if (isSupported) currentSubscription().then((found) => found && turn(true));
  }, []);
  if (!isSupported) return null;
  return (
    <footer class="push">
      <div class="actions">
        {!isOn && <NotifyButton />}
        <button type="button" aria-disabled={action.isBusy} onClick={() => turn(!isOn)}>
          {isOn ? "Stop pushing to this device" : "Push to this device"}
        </button>
      </div>
      <p class="facts">
        Push tells of requests, failures and finished turns, also while this page is closed. It
        passes, encrypted, through your browser's push service.
      </p>
      <ErrorNote error={action.error} />
    </footer>
  );
}
