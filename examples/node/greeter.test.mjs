import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { greet } from "./greeter.mjs";

const api = `${process.env.FORGERIG_GITHUB_URL}/api/v3`;
const forgerig = (...args) => execFileSync("forgerig", args);

test("greets once, even if an answer is lost", async () => {
  forgerig("fault", "lose-response", "github", "POST");
  await assert.rejects(greet("acme/shop", 1, api));
  await greet("acme/shop", 1, api);
  forgerig("ledger", "count", "1", "github", "POST", "status=201", "body.body=Thanks, @bob!");
});
