import { testCli } from "./suite.ts";

testCli("kimi");
