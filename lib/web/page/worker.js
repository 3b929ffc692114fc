// Shows what is pushed, and opens the page at a tap. It stores nothing and fetches nothing.
self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("push", (event) => {
  const { title, body, name, place } = event.data.json();
  const options = { body, tag: name, renotify: true, icon: "icon.svg", data: place };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showPage(event.notification.data ?? []));
});

async function showPage(place) {
  const address = `#/${place.map(encodeURIComponent).join("/")}`;
  const [open] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!open) return self.clients.openWindow(`./${address}`);
  open.postMessage(address);
  await open.focus();
}
