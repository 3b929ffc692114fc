import { testCli } from "./suite.ts";

testCli("opencode");
