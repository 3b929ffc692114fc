// A phone shows notifications only through a service worker. This one stores and fetches nothing.
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showPage());
});

async function showPage() {
  const [open] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  await (open ? open.focus() : self.clients.openWindow("./"));
}
