/** The recap and its search, and the page as something that is installed and pushed to. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { browserKeys, ORIGIN } from "../web/push_service.ts";
import { withAgents } from "../web/server.ts";
import { DEVICES, launch, openPage } from "./browser.ts";

/** Adds a finished turn of `model`, from `daysAgo`, to the log of a session that has ended. */
function addTurn(box, name, model, daysAgo, input) {
  const [turn, at] = [crypto.randomUUID(), Date.now() - daysAgo * 86_400_000];
  const lines = [
    { type: "prompt", text: "Tidy <b>up</b>", by: "caller" },
    { type: "tokens", id: turn, model, input, cached: 0, output: 0 },
    { type: "end", result: "finished", reply: "Tidied.", source: "exact" },
  ].map((event) => `${JSON.stringify({ ...event, turn, at, from: { kind: "script" } })}\n`);
  Deno.writeTextFileSync(`${box.sessionDir(name)}/turns.jsonl`, lines.join(""), { append: true });
}

for (const device of Object.keys(DEVICES)) {
  e2e(`recap, search and push on a ${device}`, async (box, t) => {
    const { web, start } = await withAgents(box);
    await using browser = await launch();
    const { page, check } = await openPage(browser, web, device);
    const shows = (text) => page.getByText(text).first().waitFor();

    await t.step("the recap follows the sessions, with who needs a person first", async () => {
      await page.getByRole("link", { name: "Recap" }).click();
      await shows("Nothing has happened in 24h");
      for (const [name, agent] of [["old", "scripted"], ["older", "scripted-exact"]]) {
        await start(name, { agent });
        await web.ok(`/sessions/${name}/stop`, {});
        addTurn(box, name, "claude-sonnet-4-5", 3, 400_000);
        addTurn(box, name, "claude-sonnet-4-5", 2, name === "old" ? 100_000 : 200_000);
      }
      await start("fix");
      await web.ok("/sessions/fix/turns?wait=true", { text: "Größe: mock-say hello" });
      await web.ok("/sessions/fix/turns?wait=true", { text: "mock-fail credit" });
      await shows("failed: mock refuses credit");
      await page.getByRole("link", { name: "7d" }).click();
      await shows(/^Cost: 1.1M tokens, about \$/);
      const names = page.getByRole("list", { name: "Sessions" }).locator("strong");
      assertEquals((await names.allInnerTexts())[0], "fix");
      const widths = await page.locator(".bar").evaluateAll((bars) =>
        bars.map((bar) => Math.round(parseFloat(bar.style.width)))
      );
      assertEquals(widths, [25, 50, 100, 100]);
      await check("recap");
    });

    await t.step("a search finds text in any case, outlasts a reload, and leads on", async () => {
      await page.getByRole("searchbox").fill("<B>UP");
      await page.keyboard.press("Enter");
      await shows("4 turns have that");
      await page.reload();
      await shows("Tidy <b>up</b>");
      await check("search");
      await page.getByRole("searchbox").fill("GRÖSSE");
      await page.keyboard.press("Enter");
      await page.getByRole("link", { name: "fix, turn 1" }).click();
      await page.getByRole("region", { name: "Conversation" }).waitFor();
    });

    await t.step("push is off until it is turned on, and a push is shown", async () => {
      // Nothing may happen in the fleet from here on: there is no service to take a push.
      await web.ok("/sessions/fix/stop", {});
      const context = page.context();
      await context.grantPermissions(["notifications"]);
      // Chromium's own would ask its maker's service.
      await context.addInitScript((subscription) => {
        const made = {
          ...subscription,
          toJSON: () => subscription,
          unsubscribe: () => Promise.resolve(localStorage.removeItem("made")),
        };
        PushManager.prototype.subscribe = ({ applicationServerKey }) =>
          Promise.resolve((localStorage.made = applicationServerKey, made));
        PushManager.prototype.getSubscription = () => Promise.resolve(localStorage.made && made);
      }, { endpoint: `${ORIGIN}/device`, keys: (await browserKeys()).keys });
      await page.goto(`${web.origin}/#/`);
      await page.reload();
      const stored = () => textOf(box.path("data/push.json"));
      const devTools = await context.newCDPSession(page);
      const { errors, data } = await devTools.send("Page.getAppManifest");
      assertEquals(errors, []);
      assertEquals(JSON.parse(data).display, "standalone");
      assertEquals(stored(), "");

      await page.getByRole("button", { name: "Push to this device" }).click();
      await shows("Stop pushing");
      assertMatch(stored(), /push\.invalid\/device/);
      assertEquals(await page.evaluate("localStorage.made"), (await web.ok("/push/key")).key);
      await check("push");

      let registrationId;
      devTools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => {
        registrationId ??= first?.registrationId;
      });
      await devTools.send("ServiceWorker.enable");
      await until(() => registrationId, "the worker");
      const news = {
        title: "old needs you",
        body: "asks",
        name: "old",
        place: ["sessions", "old"],
      };
      const worker = await until(() => context.serviceWorkers()[0], "the worker");
      // Chromium forgets a notification if it is asked for them while that one is being shown.
      await worker.evaluate(() => {
        const show = registration.showNotification.bind(registration);
        registration.showNotification = (...args) => self.shown = show(...args);
      });
      await devTools.send("ServiceWorker.deliverPushMessage", {
        origin: web.origin,
        registrationId,
        data: JSON.stringify(news),
      });
      await until(() => worker.evaluate("self.shown?.then(() => true)"), "the notification");
      const tapped = await worker.evaluate(async () => {
        const [notification] = await registration.getNotifications();
        const event = new NotificationEvent("notificationclick", { notification });
        // Only a real tap may wait, or bring a window to the front.
        dispatchEvent(Object.assign(event, { waitUntil: (work) => work.catch(() => {}) }));
        return notification.title;
      });
      assertEquals(tapped, news.title);
      await page.waitForURL(`${web.origin}/#/sessions/old`);

      await page.goto(`${web.origin}/#/`);
      await page.reload();
      await page.getByRole("button", { name: "Stop pushing" }).click();
      await shows("Push to this device");
      assert(!stored().includes("push.invalid"));
    });
  });
}
