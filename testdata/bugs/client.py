"""What the bots in this folder have in place of an SDK. It never retries.

A status from 400 up raises HTTPError, and a broken connection another OSError.
"""
import base64
import json
import os
import re
import subprocess
import time
import urllib.request

REPO = "/repos/acme/shop"
PULL = REPO + "/pulls/1"
COMMENTS = REPO + "/issues/1/comments"


def send(method, url, body=None, headers=()):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **dict(headers)}
    return urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method))


def post(url, body, headers=()):
    return json.load(send("POST", url, body, headers))


def bearer(variable):
    return {"Authorization": "Bearer " + os.environ[variable]}


def github(method, path, body=None, token=None, accept=None):
    """Returns JSON, or the text of the media type that accept names."""
    headers = {"Authorization": "Bearer " + (token or os.environ["GITHUB_TOKEN"])}
    if accept:
        headers["Accept"] = "application/vnd.github." + accept
    text = send(method, "https://api.github.com" + path, body, headers).read().decode()
    return text if accept else json.loads(text)


def pages(path):
    """Yields the items of every page of a list."""
    url = "https://api.github.com" + path
    while url:
        response = send("GET", url, headers=bearer("GITHUB_TOKEN"))
        yield from json.load(response)
        link = re.search(r'<([^>]+)>; rel="next"', response.headers.get("Link", ""))
        url = link and link[1]


def app_jwt(lifetime=540):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    now = int(time.time())
    claims = {"iss": os.environ["GITHUB_APP_ID"], "iat": now - 60, "exp": now + lifetime}
    signed = encode(b'{"alg":"RS256","typ":"JWT"}') + b"." + encode(json.dumps(claims).encode())
    sign = ["openssl", "dgst", "-sha256", "-sign", os.environ["GITHUB_APP_PRIVATE_KEY_FILE"]]
    return (signed + b"." + encode(subprocess.check_output(sign, input=signed))).decode()


def installation_token(jwt, **scope):
    path = "/app/installations/%s/access_tokens" % os.environ["GITHUB_APP_INSTALLATION_ID"]
    return github("POST", path, scope, token=jwt)["token"]
