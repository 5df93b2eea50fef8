// Thanks the author of a pull request, once: node greeter.mjs OWNER/REPO NUMBER
import { fileURLToPath } from "node:url";

async function github(method, url, body) {
  const headers = { authorization: `Bearer ${process.env.GITHUB_TOKEN}` };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${await response.text()}`);
  return { data: await response.json(), next: response.headers.get("link")?.match(/<([^>]+)>; rel="next"/)?.[1] };
}

export async function greet(repo, number, api = process.env.GITHUB_API_URL ?? "https://api.github.com") {
  const { data: pull } = await github("GET", `${api}/repos/${repo}/pulls/${number}`);
  const body = `Thanks, @${pull.user.login}!`;
  for (let url = pull.comments_url; url; ) {
    const { data: comments, next } = await github("GET", url);
    if (comments.some((comment) => comment.body === body)) return;
    url = next;
  }
  await github("POST", pull.comments_url, { body });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await greet(process.argv[2], process.argv[3]);
