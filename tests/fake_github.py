"""A loopback stand-in for GitHub's REST API, over real git repositories.

Its routes, fields and status codes follow GitHub's OpenAPI description, as a test checks.
"""
import http.server
import json
import re
import subprocess
import threading
import time
from urllib.parse import parse_qs, urlparse

TOKENS = {"ghp_" + "c" * 36: "contributor", "opaque-token-of-a-maintainer": "maintainer"}
CONTRIBUTOR, MAINTAINER = TOKENS
REPO = "/repos/{owner}/{repo}"
ROUTES = {
    ("GET", "/user"): "get_user",
    ("GET", REPO): "get_repo",
    ("POST", REPO + "/forks"): "fork",
    ("GET", REPO + "/pulls"): "list_pulls",
    ("POST", REPO + "/pulls"): "create_pull",
    ("GET", REPO + "/pulls/{pull_number}"): "get_pull",
    ("GET", REPO + "/issues/{issue_number}/comments"): "list_comments",
    ("POST", REPO + "/issues/{issue_number}/comments"): "create_comment",
    ("PATCH", REPO + "/issues/comments/{comment_id}"): "update_comment",
    ("POST", REPO + "/statuses/{sha}"): "create_status",
    ("GET", "/gists"): "list_gists",
    ("POST", "/gists"): "create_gist",
    ("PATCH", "/gists/{gist_id}"): "update_gist",
}

# No token here has the `workflow` scope. Without it, a pushed workflow file must be on some branch already.
WORKFLOW_GUARD = """#!/bin/sh
known=$(git for-each-ref --format='%(refname)' refs/heads | xargs -I{} git ls-tree -r {} .github/workflows)
while read -r _ new _; do
  file=$(git ls-tree -r "$new" .github/workflows | grep -vxF "$known" | cut -f 2)
  [ -n "$file" ] || continue
  echo "refusing to allow a Personal Access Token to create or update workflow" \\
    "\\`$file\\` without \\`workflow\\` scope"
  exit 1
done
"""


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, "-C", folder, *args], text=True).strip()


def error(status, message):
    return status, {"message": message, "documentation_url": "https://docs.github.com/rest"}


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        reply = self.server.github.dispatch(self.command, self.path, self.headers, body)
        if reply is None:
            return
        status, content, headers = (*reply, {})[:3]
        data = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *args):
        pass


class FakeGithub:
    """`faults` maps a handler's name to its next replies; "lost" acts and then hangs up."""

    def __init__(self, folder):
        self.folder = folder
        self.pulls, self.comments, self.gists, self.statuses, self.requests, self.exchanges = [
            [] for _ in range(6)
        ]
        self.faults = {}
        self.moved = {}
        self.server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        self.server.github = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/api/v3"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def dispatch(self, method, target, headers, body):
        path = urlparse(target).path.removeprefix("/api/v3")
        self.requests.append((method, path, headers.get("Authorization"), time.time()))
        if not headers.get("User-Agent") or headers.get("X-GitHub-Api-Version") != "2022-11-28":
            return error(400, "Bad headers")
        for old, new in self.moved.items():
            if path.startswith(old):
                location = new + target.removeprefix("/api/v3" + old)
                return (*error(301 if method == "GET" else 307, "Moved Permanently"), {"Location": location})
        self.user = TOKENS.get(headers.get("Authorization", "").removeprefix("Bearer "))
        self.path, self.query, self.body = path, parse_qs(urlparse(target).query), body
        if not self.user and (method != "GET" or path == "/user" or "Authorization" in headers):
            return error(401, "Bad credentials")
        for (verb, route), name in ROUTES.items():
            match = re.fullmatch(re.sub(r"{\w+}", "([^/]+)", route), path)
            if verb != method or not match:
                continue
            fault = self.faults[name].pop(0) if self.faults.get(name) else None
            if fault not in (None, "lost"):
                return fault
            reply = getattr(self, name)(*match.groups())
            self.exchanges.append((verb, route, body, reply[0], reply[1]))
            return None if fault else reply
        return error(404, "Not Found")

    def page(self, items):
        size, number = min(int(self.query.get("per_page", [30])[0]), 100), int(self.query.get("page", [1])[0])
        link = f'<{self.url}{self.path}?per_page={size}&page={number + 1}>; rel="next"'
        first = (number - 1) * size
        return 200, items[first:][:size], {"Link": link} if first + size < len(items) else {}

    def repository(self, owner):
        return {"owner": {"login": owner}, "default_branch": "main", "clone_url": str(self.folder / owner)}

    def get_user(self):
        return 200, {"login": self.user}

    def get_repo(self, owner, repo):
        return 200, self.repository(owner)

    def fork(self, owner, repo):
        if not (self.folder / self.user).exists():
            git(self.folder, "clone", "-q", "--bare", owner, self.user)
            hook = self.folder / self.user / "hooks/pre-receive"
            hook.parent.mkdir(exist_ok=True)
            hook.write_text(WORKFLOW_GUARD)
            hook.chmod(0o755)
        return 202, self.repository(self.user)

    def list_pulls(self, owner, repo):
        wanted = [number for number, pull in enumerate(self.pulls, 1) if [pull["head"]] == self.query["head"]]
        return self.page([self.get_pull(owner, repo, number)[1] for number in wanted])

    def create_pull(self, owner, repo):
        if any(pull["head"] == self.body["head"] for pull in self.pulls):
            return error(422, "Validation Failed")
        self.pulls.append(self.body)
        return 201, self.get_pull(owner, repo, len(self.pulls))[1]

    def get_pull(self, owner, repo, number):
        if int(number) > len(self.pulls):
            return error(404, "Not Found")
        pull = self.pulls[int(number) - 1]
        author, branch = pull["head"].split(":")
        git(self.folder / owner, "fetch", "-q", self.folder / author, f"+{branch}:refs/pull/{number}/head")
        return 200, {
            "number": int(number),
            "title": pull["title"],
            "state": "open",
            "user": {"login": author},
            "html_url": f"https://github.example/{owner}/{repo}/pull/{number}",
            "head": {
                "sha": git(self.folder / author, "rev-parse", branch),
                "ref": branch,
                "repo": self.repository(author),
            },
            "base": {"ref": pull["base"], "repo": self.repository(owner)},
        }

    def add_comment(self, user, body):
        number = len(self.comments) + 1
        self.comments.append(
            {
                "id": number,
                "body": body,
                "user": {"login": user, "type": "User"},
                "updated_at": "2026-01-01T00:00:00Z",
                "html_url": f"https://github.example/comment/{number}",
            }
        )
        return self.comments[-1]

    def list_comments(self, owner, repo, number):
        return self.page(self.comments)

    def create_comment(self, owner, repo, number):
        if len(self.body["body"]) > 65536:
            return error(422, "Body is too long (maximum is 65536 characters)")
        return 201, self.add_comment(self.user, self.body["body"])

    def update_comment(self, owner, repo, number):
        self.comments[int(number) - 1]["body"] = self.body["body"]
        return 200, self.comments[int(number) - 1]

    def create_status(self, owner, repo, sha):
        if self.user != "maintainer":
            return error(404, "Not Found")
        if len(self.body["description"]) > 140:
            return error(422, "Validation Failed")
        self.statuses.append((sha, self.body["state"], self.body["context"]))
        return 201, {"state": self.body["state"]}

    def list_gists(self):
        return self.page(self.gists[::-1])

    def create_gist(self):
        number = len(self.gists)
        self.gists.append({"id": f"{number}", "html_url": f"https://gist.example/{number}", **self.body})
        return 201, self.gists[-1]

    def update_gist(self, number):
        self.gists[int(number)].update(self.body)
        return 200, self.gists[int(number)]
