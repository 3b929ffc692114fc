/** What stops an agent or a run shows its way on, on a desk and on a phone. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { command, flow, HOLD, release } from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { withAgents } from "../web/server.ts";
import { DEVICES, launch, openPage } from "./browser.ts";

for (const device of Object.keys(DEVICES)) {
  e2e(`the queue and runs on a ${device}`, async (box, t) => {
    const { web, start, logged } = await withAgents(box);
    await start("fix");
    await using browser = await launch();
    const { page, check } = await openPage(browser, web, device);
    const button = (name) => page.getByRole("button", { name, exact: true });
    const shows = (text) => page.getByText(text).first().waitFor();
    const send = (text) => web.ok("/sessions/fix/turns", { text });
    const heard = (text) => until(() => logged("prompt").some((each) => each.includes(text)), text);
    page.on("dialog", (dialog) => dialog.accept());

    await t.step("a refusal takes a reason, and a second device sees the card go", async () => {
      const other = await openPage(browser, web, device === "desk" ? "phone" : "desk");
      await send("mock-run one");
      await other.page.getByRole("article", { name: "fix asks" }).waitFor();
      await button("Refuse with a reason…").click();
      await page.getByLabel("Why not").fill("use yarn");
      await check("reason");
      await button("Refuse, and say why").click();
      await heard("use yarn");
      assertEquals(logged("chose"), ["No"]);
      await other.page.getByText("settled elsewhere").waitFor();
      await other.page.context().close();
      await box.ok("wait", "fix");
    });

    await t.step("a request becomes a rule, which answers it and the next", async () => {
      await send("mock-run two");
      await button("Make it a rule…").click();
      const rule = page.getByLabel("may run without asking");
      assertEquals(await rule.inputValue(), "touch two");
      await rule.fill("touch a; b");
      await button("Add the rule").click();
      await page.getByRole("alert").waitFor();
      await check("rule");
      await rule.fill("touch *");
      await button("Add the rule").click();
      await web.ok("/sessions/fix/turns?wait=true", { text: "mock-run three" });
      assertEquals(logged("chose"), ["No", "Yes", "Yes"]);
    });

    await t.step("a usage limit and a spent budget each show their way on", async () => {
      box.write("repo/limited", "");
      await send("mock-limit 7200");
      await shows("It goes on by itself at");
      await check("limit");
      await button("Try now").click();
      await until(() => logged("prompt").filter((text) => text === "mock-limit 7200").length === 2);
      await box.ok("wait", "fix");

      await web.ok("/sessions/fix/allow", { budget: "0" });
      await send("mock-say afforded");
      await page.getByLabel("A new budget").fill("$5");
      await check("budget");
      await button("Raise it").click();
      await heard("afforded");
    });

    await t.step(
      "a prompt on a slow link cannot be sent twice, and old turns are paged in",
      async () => {
        await page.goto(`${web.origin}/#/sessions/fix`);
        const onItsWay = Promise.withResolvers();
        await page.route("**/turns", (route) => onItsWay.resolve(route), { times: 1 });
        await page.getByLabel("Prompt").fill("mock-say slow");
        await button("Send").click();
        assert(await button("Sending…").isDisabled());
        assert(!await page.getByLabel("Prompt").isEditable());
        await (await onItsWay.promise).continue();
        await page.locator(".markdown strong", { hasText: "slow" }).waitFor();

        const command = ["sh", "-c", 'while printf "> "; read -r line; do echo "got $line"; done'];
        await web.ok("/sessions", { name: "long", command, promptPattern: "> $" });
        for (let turn = 1; turn < 23; turn++) {
          await web.ok("/sessions/long/turns", { text: `n${turn}` });
        }
        await web.ok("/sessions/long/turns?wait=true", { text: "n23" });
        await page.goto(`${web.origin}/#/sessions/long`);
        await shows("got n23");
        assertEquals(await page.locator(".turn").count(), 20);
        await button("Show earlier turns").click();
        await page.getByText("got n1", { exact: true }).waitFor();
        const prompts = await page.locator(".asked .words").allInnerTexts();
        assertEquals(prompts, Array.from({ length: 23 }, (_, at) => `n${at + 1}`));
      },
    );

    await t.step(
      "a run is started with its inputs, followed, cancelled and decided on",
      async () => {
        flow(box, [
          command("greet", `printf '\\033[32m%s\\033[0m\\n' "$WHO"; ${HOLD}`, {
            env: { WHO: { input: "who" } },
          }),
          command("test", '[ -e mended ] || { echo "expected 42"; exit 1; }', {
            dependsOn: ["greet"],
          }),
          command("lint", "false", { dependsOn: ["greet"] }),
          command("ship", "echo shipped >shipped", { dependsOn: ["test", "lint"] }),
        ], { inputs: { who: { description: "whom to greet" }, how: { default: "warmly" } } });
        box.write("bad.yaml", 'version: "0.1.0"\nsteps: [{ id: a, type: humna }]');
        await page.goto(`${web.origin}/#/`);
        await page.getByText("Start a run", { exact: true }).click();
        await page.getByLabel("Flow file").fill("bad.yaml");
        await button("Read it").click();
        await shows('did you mean "human"');
        await page.getByLabel("Flow file").fill("r.json");
        await button("Read it").click();
        await page.getByLabel("who: whom to greet").fill("Ada");
        await page.getByLabel("Name of the run").fill("r");
        await check("start-run");
        await button("Start the run").click();

        await page.locator("summary", { hasText: "greet" }).click();
        await page.locator(".hue-green", { hasText: "Ada" }).waitFor();
        await button("Cancel run").click();
        await shows("cancelled by a person");
        release(box);
        await button("Resume").click();
        await page.getByLabel("What to do about lint").selectOption("skip");
        const cause = page.getByRole("region", { name: "To go on" });
        await cause.getByText("expected 42").waitFor();
        assertStringIncludes(await cause.innerText(), "test: exited with 1");
        await check("decide");
        box.write("mended", "");
        await button("Resume").click();
        await until(() => textOf(box.path("shipped")));
        await page.locator(".heading").getByText("succeeded").waitFor();
      },
    );
  });
}
