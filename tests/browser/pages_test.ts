/** Each page against real sessions, at a phone's size and at a desk's. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { startFlow, Web, withAgents } from "../web/server.ts";
import { DEVICES, launch, openPage } from "./browser.ts";

const MARKDOWN = `## Findings
One **bold** claim, \`a < b\`, and [the docs](https://example.test/docs).

- [x] first
- second

| File | Lines |
| - | -: |
| a.ts | 12 |

\`\`\`sh
echo <done>
\`\`\`
<img src=x onerror="document.title='run'"> <script>document.title='run'</script>

[press](javascript:alert(1)) ![pixel](https://example.test/p.png) txt\u202e.exe`;

for (const device of Object.keys(DEVICES)) {
  e2e(`the pages on a ${device}`, async (box, t) => {
    const flags = ["--token-file", box.path("token"), "--port"];
    const { web, logged } = await withAgents(box, [...flags, "0"]);
    await using browser = await launch();
    const { page, check } = await openPage(browser, web, device);
    const button = (name) => page.getByRole("button", { name, exact: true });
    const link = (name) => page.getByRole("link", { name }).first();
    const shows = (text) => page.getByText(text).first().waitFor();
    const titled = (pattern) => until(async () => pattern.test(await page.title()), `${pattern}`);
    const send = (text) => web.ok("/sessions/fix/turns", { text });
    const rows = page.getByRole("list", { name: "Sessions" }).locator("strong");
    page.on("dialog", (dialog) => dialog.accept());

    await t.step("an empty fleet says what to do, and the token leaves the address", async () => {
      await shows("No sessions yet");
      assertEquals(page.url(), `${web.origin}/#/`);
      await check("empty");
    });

    await t.step("an agent is started with the keyboard, after a refusal", async () => {
      await link("New agent").press("Enter");
      await page.getByLabel("Directory").fill(box.path("missing"));
      await page.getByLabel("First prompt").fill("mock-say hello");
      await page.getByLabel("Name").fill("fix");
      await page.keyboard.press("Enter");
      assertMatch(await page.getByRole("alert").innerText(), /missing/);
      await check("start");
      await page.getByLabel("Directory").fill("~/repo");
      await page.keyboard.press("Enter");
      await page.locator(".markdown strong", { hasText: "hello" }).waitFor();
    });

    await t.step("Markdown is rendered, and nothing in it runs or is fetched", async () => {
      box.write("repo/reply.md", MARKDOWN);
      await page.getByLabel("Prompt").fill("<i>Review this</i> mock-cat reply.md");
      await page.keyboard.press("Control+Enter");
      await page.getByRole("cell", { name: "a.ts" }).waitFor();
      const conversation = page.getByRole("region", { name: "Conversation" });
      const text = await conversation.innerText();
      for (
        const part of ["<i>Review", "<img src=x", "<script>", "[press](javascript:", "<U+202E>"]
      ) {
        assertStringIncludes(text, part);
      }
      assertStringIncludes(text, "the docs (example.test)");
      assertEquals(await conversation.locator("img, script, i").count(), 0);
      assertEquals(
        await conversation.locator("a").evaluateAll((links) => links.map(({ href }) => href)),
        ["https://example.test/docs", "https://example.test/p.png"],
      );
      assertEquals(await page.getByLabel("Prompt").inputValue(), "");
      await shows("Changes in turn 2");
      await check("markdown");
    });

    await t.step("the fleet puts what waits first, counts it, and answers it", async () => {
      await web.ok("/sessions", { name: "a-shell", command: ["sh"] });
      await link("relaykit").click();
      await page.context().grantPermissions(["notifications"]);
      await page.evaluate("document.hasFocus = () => false");
      box.write("repo/notes.txt.new", "one\n<2>\n");
      await send("mock-edit notes.txt");
      const card = page.getByRole("article", { name: "fix asks" });
      assertEquals((await card.locator(".added").innerText()).trim(), "+<2>");
      assertEquals((await card.innerText()).split("<2>").length, 2, "the diff is shown once");
      await titled(/^\(1\) relaykit$/);
      assertEquals(await rows.allInnerTexts(), ["fix", "a-shell"]);
      const notices = "navigator.serviceWorker.ready.then((worker) => worker.getNotifications())";
      await until(() =>
        page.evaluate(`${notices}.then(([one]) => one?.title === "fix needs you")`)
      );
      await button("Yes").click({ trial: true });
      await check("fleet");
      await button("Yes").click();
      await titled(/^relaykit$/);
      assertEquals(logged("chose"), ["Yes"]);
    });

    await t.step("a turn shows its tool calls, who answered, and its diff", async () => {
      await link(/^fix/).click();
      await shows('allowed by a person: "Yes"');
      await page.getByRole("list", { name: "Plan" }).getByText("Edit the file").waitFor();
      await page.locator("summary", { hasText: "notes.txt" }).click();
      await page.locator("pre", { hasText: "old_string" }).waitFor();
      await page.getByText("Changes in turn 3").click();
      assertEquals((await page.locator(".changes .removed").innerText()).trim(), "-two");
      await page.locator(".changes .added").scrollIntoViewIfNeeded();
      await check("session");
      await link("Changes").click();
      await page.locator("summary", { hasText: "reply.md" }).waitFor();
      await check("changes");
      await link("Conversation").click();
    });

    await t.step(
      "it says when the server is gone, and then misses and doubles nothing",
      async () => {
        await send("mock-stream on");
        await shows("streamed on 2");
        web.process.kill("SIGTERM");
        await shows("Connection lost");
        await page.getByLabel("Prompt").fill("mock-say kept");
        await button("Send").click();
        await shows("cannot be reached");
        await check("lost");
        await Web.start(box, [...flags, web.port]);
        await page.getByText("Connection lost").waitFor({ state: "detached" });
        await button("Cancel turn").click();
        await page.getByText("cancelled", { exact: true }).waitFor();
        const lines = (await page.locator(".markdown").last().innerText()).trim().split("\n");
        assertEquals(lines, lines.map((_, at) => `streamed on ${at + 1}`));
        await page.reload();
        await button("Send").click();
        await page.locator(".markdown strong", { hasText: "kept" }).waitFor();
      },
    );

    await t.step("the terminal is watched, then driven, then left by keyboard", async () => {
      await page.goto(`${web.origin}/#/sessions/a-shell`);
      await shows("Watching");
      await web.ok("/sessions/a-shell/turns", {
        text: "printf '\\033[38;2;255;160;0m%s\\n' am''ber",
      });
      const amber = page.locator(".xterm-rows span", { hasText: "amber" });
      await until(async () => await amber.count() > 0);
      assertEquals(
        await amber.evaluate((span) => getComputedStyle(span).color),
        "rgb(255, 160, 0)",
      );
      await page.locator(".xterm textarea").pressSequentially("watcher");
      await button("Drive").click();
      await button("Resize to fit").click();
      await until(async () => await page.locator(".xterm-rows > div").count() !== 40);
      await amber.waitFor();
      await page.locator(".xterm textarea").pressSequentially("echo $((6 * 7))");
      await button("Enter").click();
      await page.locator(".xterm-rows > div", { hasText: /^42/ }).waitFor();
      assert(!(await box.ok("screen", "a-shell")).includes("watcher"));
      await page.locator(".xterm textarea").press("Control+]");
      assertEquals(await page.locator(":focus").innerText(), "Stop driving");
      await check("terminal");
      await button("Stop").click();
      await shows("This was its last screen");
    });

    await t.step("a run shows its graph, a gate, an output and a mark of influence", async () => {
      await link("relaykit").click();
      const runner = startFlow(box);
      await page.getByRole("list", { name: "Flow runs" }).getByRole("link").click();
      const step = (id) => page.locator("summary", { has: page.getByText(id, { exact: true }) });
      await step("ask").getByText("running").click();
      await link("Open its session").click();
      await shows("Name?");
      await button("Drive").click();
      await until(async () => (await web.ok("/runs/demo")).steps.some((s) => s.human_intervention));
      await shows("Name?");
      await page.locator(".xterm textarea").pressSequentially("Ada\n");
      await link("A step of demo").click();
      await step("ask").getByText("human intervention").waitFor();
      await check("graph");
      await step("build").click();
      await page.locator("pre", { hasText: /^<b>built<\/b>/ }).waitFor();
      await page.getByRole("heading", { name: "Gate pass" }).waitFor();
      assertEquals(await page.locator(".graph .edge").count(), 5);
      await page.getByLabel("Note").fill("looks right");
      await check("run");
      await button("yes").click();
      await step("ship").getByText("succeeded").waitFor();
      assertEquals(await runner.exit(), 0);
    });

    await t.step("a wrong address and a wrong token say what to do", async () => {
      await page.goto(`${web.origin}/#/runs/none`);
      await shows('no run "none"');
      await page.goto(`${web.origin}/#/sessions/nobody`);
      await shows('no session "nobody"');
      await page.goto(`${web.origin}/#token=stale`);
      await rows.first().waitFor();
      assertEquals(await page.evaluate('localStorage.getItem("relaykit-token")'), web.token);
      await page.evaluate('localStorage.setItem("relaykit-token", "expired")');
      await page.reload();
      await shows("The server refused this page");
      await page.getByLabel("Address or token").fill("wrong");
      await page.keyboard.press("Enter");
      await shows("refused that token too");
      await check("token");
      await page.getByLabel("Address or token").fill(`${web.origin}/#token=${web.token}`);
      await page.keyboard.press("Enter");
      await rows.first().waitFor();
    });
  });
}
