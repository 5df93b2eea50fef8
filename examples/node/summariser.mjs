// A GitHub App that has a model summarise each new pull request, and shows that as a check run.
import { createHmac, sign, timingSafeEqual } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const { env } = process;
const github = env.GITHUB_API_URL ?? "https://api.github.com";
const openai = env.OPENAI_BASE_URL ?? "https://api.openai.com/v1";

async function call(method, url, token, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${await response.text()}`);
  return response.json();
}

function appJWT() {
  const now = Math.floor(Date.now() / 1000);
  const parts = [{ alg: "RS256", typ: "JWT" }, { iss: env.GITHUB_APP_ID, iat: now - 60, exp: now + 540 }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${sign("sha256", signed, readFileSync(env.GITHUB_APP_PRIVATE_KEY_FILE)).toString("base64url")}`;
}

function isSigned(payload, signature = "") {
  const want = Buffer.from(`sha256=${createHmac("sha256", env.GITHUB_WEBHOOK_SECRET).update(payload).digest("hex")}`);
  return Buffer.byteLength(signature) === want.length && timingSafeEqual(Buffer.from(signature), want);
}

async function summarise({ installation, repository, pull_request: pull }) {
  const { token } = await call("POST", `${github}/app/installations/${installation.id}/access_tokens`, appJWT());
  const repo = `${github}/repos/${repository.full_name}`;
  const files = await call("GET", `${repo}/pulls/${pull.number}/files`, token);
  const content = `Summarise this change in a line:\n${files.map((file) => file.patch).join("\n")}`;
  const { choices } = await call("POST", `${openai}/chat/completions`, env.OPENAI_API_KEY, {
    model: "gpt-4.1",
    messages: [{ role: "user", content }],
  });
  const output = { title: "Summary", summary: choices[0].message.content };
  await call("POST", `${repo}/check-runs`, token, { name: "summary", head_sha: pull.head.sha, conclusion: "neutral", output });
}

createServer(async (request, response) => {
  try {
    const payload = await buffer(request);
    if (!isSigned(payload, request.headers["x-hub-signature-256"])) return response.writeHead(401).end();
    const event = JSON.parse(payload);
    if (request.headers["x-github-event"] === "pull_request" && event.action === "opened") await summarise(event);
    response.end();
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
}).listen(env.PORT ?? 3000);
