"""Thanks the author of a pull request, once: python3 greeter.py OWNER/REPO NUMBER"""
import json
import os
import re
import sys
from urllib.request import Request, urlopen


def github(url, body=None):
    """Returns the answer, and the address of its next page if it has one."""
    headers = {"Authorization": "Bearer " + os.environ["GITHUB_TOKEN"]}
    with urlopen(Request(url, body and json.dumps(body).encode(), headers)) as response:
        link = re.search(r'<([^>]+)>; rel="next"', response.headers.get("Link", ""))
        return json.load(response), link and link[1]


def greet(repo, number):
    pull, _ = github(f"https://api.github.com/repos/{repo}/pulls/{number}")
    text, url = f"Thanks, @{pull['user']['login']}!", pull["comments_url"]
    while url:
        comments, url = github(url)
        if any(comment["body"] == text for comment in comments):
            return
    github(pull["comments_url"], {"body": text})


if __name__ == "__main__":
    greet(*sys.argv[1:])
