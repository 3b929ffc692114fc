import { testCli } from "./suite.ts";

testCli("qwen");
