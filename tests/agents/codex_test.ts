import { testCli } from "./suite.ts";

testCli("codex");
