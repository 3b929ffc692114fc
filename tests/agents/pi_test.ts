import { testCli } from "./suite.ts";

testCli("pi");
