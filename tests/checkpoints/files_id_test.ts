import { assert, assertEquals } from "@std/assert";
import { filesId } from "../../lib/checkpoints/files_id.ts";
import { Checkout } from "./checkout.ts";

Deno.test("the id of a checkout's files changes with each kind of change", async () => {
  using shop = new Checkout();
  const seen = new Set([await filesId(shop.top)]);
  for (
    const change of [
      "echo two >tracked",
      "chmod +x tracked",
      "git commit -qam x; git update-index --assume-unchanged tracked; echo hidden >tracked",
      "rm tracked; mkdir tracked; echo x >tracked/main.sh",
      "echo x >$'caf\\xe9'",
      "echo y >$'caf\\xe9'",
      "ln -s nowhere link",
      "git init -q site",
      "echo x >site/page",
      "head -c 11000000 /dev/zero >big",
      "echo >>big",
    ]
  ) {
    shop.sh(change);
    const id = await filesId(shop.top);
    assert(!seen.has(id), change);
    seen.add(id);
  }
});

Deno.test("it is the same after a commit and in another worktree, and writes nothing", async () => {
  using shop = new Checkout();
  shop.sh("echo ignored >.gitignore; echo '*.bat eol=crlf' >.gitattributes");
  shop.sh("printf 'a\\r\\n' >run.bat");
  const id = await filesId(shop.top);
  shop.sh("echo x >ignored; git add .; git commit -qm more; git worktree add -q ../other");
  shop.sh("git update-index --split-index");
  const repository = shop.files(`${shop.top}/.git`);
  assertEquals(await filesId(shop.top), id);
  assertEquals(await filesId(`${shop.root}/other`), id);
  assertEquals(shop.files(`${shop.top}/.git`), repository);
  assertEquals(await filesId(shop.root), undefined);
});
