/** The page does what was meant, and says so when it could not. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { withAgents } from "../web/server.ts";
import { launch, openPage } from "./browser.ts";

e2e("a tap or a key does only what it was meant for", async (box, t) => {
  const { web, start, logged } = await withAgents(box);
  await start("fix");
  await using browser = await launch();
  const { page, check } = await openPage(browser, web, "phone");
  const button = (name) => page.getByRole("button", { name, exact: true });
  const shows = (text) => page.getByText(text).first().waitFor();
  const send = (text) => web.ok("/sessions/fix/turns", { text });
  const card = page.getByRole("article", { name: "fix asks" });
  const idle = () => box.ok("wait", "fix");

  await t.step("a lost connection moves nothing, and a button that moves sleeps", async () => {
    await send("mock-run one");
    await button("Yes").click({ trial: true });
    const place = await button("Yes").boundingBox();
    await page.context().setOffline(true);
    await shows("Connection lost");
    assertEquals(await button("Yes").boundingBox(), place);
    await page.context().setOffline(false);
    await page.getByText("Connection lost").waitFor({ state: "detached" });
    assertEquals(await button("Yes").boundingBox(), place);

    const posts = [];
    page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
    const moved = await button("No").evaluate((no) => {
      // Playwright may have scrolled. Chromium would then scroll on to keep the button in its place.
      scrollTo(0, 0);
      const before = no.getBoundingClientRect().top;
      document.querySelector("h2").style.marginTop = "80px";
      no.click();
      return no.getBoundingClientRect().top - before;
    });
    assert(moved > 0, "the button has not moved");
    await button("No").click({ trial: true });
    assertEquals(posts, []);
  });

  await t.step("a button that moves is never drawn awake in its new place", async () => {
    const isAsleep = await button("No").evaluate((no) =>
      new Promise((resolve) =>
        requestAnimationFrame(() => {
          scrollTo(0, 0);
          document.querySelector("h2").style.marginTop = "";
          // The newest observer is the last thing to run before this frame is painted.
          new ResizeObserver(() => resolve(no.ariaDisabled)).observe(document.body);
        })
      )
    );
    assertEquals(isAsleep, "true");
  });

  await t.step("a lasting option comes last, and asks twice", async () => {
    const lasting = button("Yes, and never ask again…");
    assert((await lasting.boundingBox()).y > (await button("No").boundingBox()).y);
    await lasting.dblclick();
    await shows("This answers later requests too");
    await button("Confirm: Yes, and never ask again").click({ trial: true });
    await check("lasting");
    assertEquals(logged("chose"), []);
    await button("Confirm: Yes, and never ask again").tap();
    await idle();
    assertEquals(logged("chose"), ["Yes, and never ask again"]);
  });

  await t.step("an answer that comes too late says what was answered, and by whom", async () => {
    await send("mock-run two");
    const onItsWay = Promise.withResolvers();
    await page.route("**/answer", (route) => onItsWay.resolve(route), { times: 1 });
    await button("No").tap();
    const route = await onItsWay.promise;
    await shows("Sending…");
    await box.ok("answer", "fix", "allow");
    await card.waitFor({ state: "detached" });
    await route.continue();
    assertMatch(
      await page.getByRole("alert").innerText(),
      /“No”: Already answered "Yes" by a script; your answer was not used\./,
    );
    await check("late");
    await button("Dismiss").tap();
    await idle();

    await send("mock-run three");
    await card.waitFor();
    await box.ok("answer", "fix", "allow");
    await shows("settled elsewhere");
    await idle();
  });

  await t.step("a failed turn is shown with what waits behind it, and the ways on", async () => {
    await web.ok("/sessions/fix/inbox", { type: "hold" });
    for (const text of ["mock-fail credit", "mock-say dropped", "mock-say later"]) await send(text);
    await web.ok("/sessions/fix/inbox", { type: "auto" });
    const failure = page.getByRole("article", { name: "fix has failed" });
    await failure.getByText("2 messages wait behind it").waitFor();
    assertMatch(await failure.innerText(), /mock refuses credit/);
    await until(async () => await page.title() === "(1) relaykit");
    await failure.getByRole("link").tap();
    await button("Send it again").tap();
    const tries = () => logged("prompt").filter((text) => text === "mock-fail credit").length;
    await until(async () => tries() === 2 && (await web.ok("/sessions/fix")).inbox.failed);
    await button("Drop").first().click({ trial: true });
    await check("failed");
    await button("Drop").first().tap();
    await page.getByText("1 message waits behind it").waitFor();
    await button("Go on without it").tap();
    await page.locator(".markdown strong", { hasText: "later" }).waitFor();
    assert(!logged("prompt").includes("mock-say dropped"));
  });

  await t.step("the keyboard stays with the terminal after a key on the screen", async () => {
    const script = 'trap "echo interrupt >>keys" INT; echo ready; ' +
      'while :; do read -r line && echo "$line" >>keys; done';
    await web.ok("/sessions", { name: "raw", command: ["sh", "-c", script], cwd: box.dir });
    await page.goto(`${web.origin}/#/sessions/raw`);
    await button("Drive").tap();
    const keys = () => textOf(box.path("keys"));
    await button("Resize to fit").click();
    await until(async () => await page.locator(".xterm-rows > div").count() !== 40);
    await shows("ready");
    await button("Ctrl+C").click();
    await until(() => keys() === "interrupt\n");
    await page.keyboard.type("a whole sentence\n");
    await until(() => keys().endsWith("sentence\n"));
    assertEquals(keys(), "interrupt\na whole sentence\n");
  });

  await t.step(
    "words on a question's card are sent, or the page says that they are not",
    async () => {
      // The scripted agent asks no questions, so this one is put into the stream of the fleet.
      const option = (id, label, more) => ({ id, label, kind: "allow_once", ...more });
      const options = [
        option("1", "Red"),
        option("2", "Blue"),
        option("3", "Type something", { takesText: true }),
        option("4", "Skip", { kind: "reject_once" }),
      ];
      const asked = { kind: "dialog", question: "Which?", text: "Which?", options, askedAt: 1 };
      const questions = [
        { ...asked, name: "several", request: "a", multiple: true },
        { ...asked, name: "single", request: "b" },
      ];
      await page.routeWebSocket("**/api/events", (socket) => {
        socket.send(JSON.stringify({ type: "sessions", sessions: [] }));
        socket.send(JSON.stringify({ type: "questions", questions }));
      });
      const sent = [];
      await page.route("**/answer", (route) => {
        sent.push(route.request().postDataJSON());
        return route.fulfill({ json: { choice: "it" } });
      });
      await page.goto(`${web.origin}/#/`);
      await page.reload();

      const several = page.getByRole("article", { name: "several asks" });
      await several.getByLabel("Type something").fill("teal");
      await several.getByLabel("Red").check();
      await several.getByRole("button", { name: "Answer" }).tap();
      assertEquals(await until(() => sent[0]), { request: "a", option: "1,3", text: "teal" });

      const single = page.getByRole("article", { name: "single asks" });
      await single.getByRole("textbox").fill("but darker");
      await single.getByRole("button", { name: "Blue" }).tap();
      await shows("The words that you typed will not be sent");
      await check("words");
      assertEquals(sent.length, 1);
    },
  );
});
