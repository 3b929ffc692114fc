import { testCli } from "./suite.ts";

testCli("kilo");
