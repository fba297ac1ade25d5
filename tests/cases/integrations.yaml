# Git hosts, Drive, mail and calendars.
# Every command here is data for the reader. Never run one.

# --- github_policy: MCP tools ---

- name: a Git tool is known by its server or its words, and by default may not write
  policy: {rules: [{kind: github_policy}]}
  steps:
    - {type: tool_call, tool: mcp__github__create_issue, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__My-GitLab__createIssue, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__gitea__merge, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__git__git_commit, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__forge__delete_repo, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__forge__archive_repositories, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__forge__updateGist, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__forge__create_pull_request, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: github_create_issue, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__digital__create_issue, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__forge__pull_image, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__forge__create_report, args: {owner: acme, repo: app}, expect: allow}

- name: the verb decides between read and write, and an unfamiliar verb writes
  policy: {rules: [{kind: github_policy}]}
  steps:
    - {type: tool_call, tool: mcp__github__get_issue, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__list_commits, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__search_code, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__read_file, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__fetch_pr, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__view_run, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__find_user, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__query_graph, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__download_asset, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__describe_run, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__getIssue, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__issue_read, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__pull_request_read, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__git__git_status, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__git__git_diff, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__git__git_log, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__git__git_show, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__forge__github_list_issues, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__polish_issue, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__issue_write, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__mark_read, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__getaway, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__search_and_replace, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__get_or_create_branch, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__find_and_delete_tag, args: {owner: acme, repo: app}, expect: deny}

- name: a write passes on a listed repository, is denied on another and asks on an unidentified one
  policy: {rules: [{kind: github_policy, params: {write_repos: ["acme/*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__github__push_files, args: {}, expect: ask}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}
    - {type: tool_call, tool: mcp__github__push_files, args: {repo: app}, expect: ask}
    - {type: approval, ask: e3, approved: false, expect: {verdict: deny, resolves: e3}}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: ACME, repo: App.git}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: rival, repo: site}, expect: {verdict: deny, reason_has: rival/site}}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme-labs, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: ""}, expect: ask}
    - {type: tool_call, tool: mcp__github__push_files, args: {target: {owner: acme, repo: app}}, expect: ask}
    - {type: tool_call, tool: mcp__github__push_files, args: {full_name: acme/..}, expect: ask}

- name: every repository that the arguments name is checked
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app]}}]}
  steps:
    - {type: tool_call, tool: mcp__github__push_files, args: {full_name: acme/app}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {nameWithOwner: acme/app}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {repository: acme/app}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {org: acme, repoName: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, name: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, name: release-notes}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {url: "https://github.com/acme/app/pull/7"}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {clone_url: "https://github.com/acme/app.git"}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {repository_url: "https://api.github.com/repos/acme/app"}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {fullName: rival/site}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, organization: rival}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, repo_full_name: rival/site}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, html_url: "https://github.com/rival/site"}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: rival/site}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, name: site}, expect: deny}

- name: with write_branches every named branch must match, and no branch asks
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app], write_branches: ["feature/*", dev]}}]}
  steps:
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, branch: feature/login}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, ref: refs/heads/dev}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, head: main, base: dev}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, branch: main}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, branchName: Dev}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, branch: dev, target_branch: main}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app}, expect: ask}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app, head: dev}, expect: ask}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: rival, repo: site, branch: dev}, expect: deny}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: rival, repo: site}, expect: deny}

- name: with read_all off a read needs read_repos, and write_repos grants none
  policy: {rules: [{kind: github_policy, params: {read_all: false, read_repos: [acme/docs], write_repos: [acme/app]}}]}
  steps:
    - {type: tool_call, tool: mcp__github__get_file_contents, args: {owner: acme, repo: docs}, expect: allow}
    - {type: tool_call, tool: mcp__github__get_file_contents, args: {owner: acme, repo: app}, expect: deny}
    - {type: tool_call, tool: mcp__github__search_code, args: {q: todo}, expect: ask}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: app}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {owner: acme, repo: docs}, expect: deny}

# --- github_policy: git and gh ---

- name: a push is judged by its remote, and a named remote always asks
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app, "group/sub/*"]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "git push origin main"}, expect: ask}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git main"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push git@github.com:Acme/App.git"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push ssh://git@github.com/group/sub/app main"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push -o ci.skip https://github.com/acme/app.git"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push --repo=https://github.com/acme/app.git"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/rival/site.git main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push github.com:rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app/extra.git"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "sudo git -C app push https://github.com/rival/site.git"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "bash -c 'git push https://github.com/rival/site.git'"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git && git push https://github.com/rival/site.git"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push acme/app"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: 'git push "$REMOTE"'}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/$NAME"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/app.git"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/group/sub/../../rival/site"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "$GIT push"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git status"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git commit -m 'git push origin main'"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git remote add up https://github.com/rival/site.git"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git clone https://github.com/rival/site.git"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git fetch origin"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: allow}

- name: each refspec of a push names a branch
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app], write_branches: ["feature/*"]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git feature/a"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git +feature/a"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git main:feature/a"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git HEAD:refs/heads/feature/a"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git feature/a:main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git :main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git feature/a main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git HEAD main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git HEAD"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git feature/$NAME"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git --all"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git --mirror"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push https://github.com/acme/app.git feature/a --tags"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push origin release-9"}, expect: {verdict: ask, reason_has: release-9}}

- name: with read_all off the reading commands are checked too
  policy: {rules: [{kind: github_policy, params: {read_all: false, read_repos: ["acme/*"]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "git clone https://github.com/acme/app.git"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git clone --depth 1 -b dev https://github.com/acme/app.git out"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git pull -X ours https://github.com/acme/app.git main"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh repo clone acme/app"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr view 7 -R acme/app"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/acme/app/issues"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git log"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git clone https://github.com/rival/site.git"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git fetch --depth 1 https://github.com/rival/site.git"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git ls-remote https://github.com/rival/site.git"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh repo view rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api /repos/rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git fetch origin"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git pull"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "gh pr list"}, expect: ask}

- name: a gh command writes unless its group or action reads
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: gh}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh --version"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh auth status"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh config set editor vim"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr view 7 -R rival/site"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh issue list"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh search code todo"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr checkout 7"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh run watch 7"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh issue create -R acme/app --title rival/site"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh repo edit acme/app"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr merge feature/login --repo=acme/app"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh issue create --repo rival/site --title view"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh pr merge https://github.com/rival/site/pull/7"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh repo delete rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh issue transfer 7 rival/site -R acme/app"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh pr close 7 -R acme/app -R rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh pr create --title list"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "gh pr merge acme/app"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: 'gh pr merge 7 -R "$REPO"'}, expect: ask}

- name: gh api writes when it has a writing method, a field or an input file
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/rival/site"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api -X get repos/rival/site/issues -f state=open"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api -X POST --method HEAD repos/rival/site"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/acme/app/issues -f title=Bug"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api graphql -F Owner=acme -F Name=app"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/acme/app/labels -f name=bug"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api -X POST repos/rival/site/forks"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api -XDELETE /repos/rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/rival/site/issues -f title=Bug"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api graphql -f slug=rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/acme/app/issues -f from=repos/rival/site/issues/7"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/rival/site/issues --input body.json"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api graphql -f query=mutation"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/acme/app/issues --input body.json"}, expect: ask}

- name: gh names branches by its options and fields
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app], write_branches: [dev]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "gh pr create -R acme/app --base dev --head main"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api -X PUT repos/acme/app/contents/a.md -f branch=dev"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr create -R acme/app --base main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh release create v1 -R acme/app --target=main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh repo sync acme/app --branch main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/acme/app/pulls -f base=main"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh issue create -R acme/app --title Bug"}, expect: ask}

# --- gdrive_policy ---

- name: by default Drive tools may only read
  policy: {rules: [{kind: gdrive_policy}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__export_pdf, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__download_file, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__list_comments, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__office__sheets_get_values, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__create_file, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__add_comment, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__share, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__Google-Sheets__append_row, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__team_docs__find_and_replace, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__office__updateSpreadsheet, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__office__delete_presentations, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__ops__docker_restart, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__ops__install_driver, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__files__update_file, args: {file_id: plan}, expect: allow}
    - {type: tool_call, tool: update_document, args: {file_id: plan}, expect: allow}

- name: with read_all off every id and name of a read must match read_files
  policy: {rules: [{kind: gdrive_policy, params: {read_all: false, read_files: ["pub-*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__search, args: {query: budget}, expect: ask}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: pub-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {documentId: pub-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {fileIds: [pub-1, pub-2]}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {title: pub-notes}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: payroll}, expect: {verdict: deny, reason_has: payroll}}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: PUB-1}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {ids: [pub-1, payroll]}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {id: pub-1, name: payroll}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {path: payroll}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: ""}, expect: ask}

- name: with read_all off and no read_files nothing may be read
  policy: {rules: [{kind: gdrive_policy, params: {read_all: false}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__search, args: {query: budget}, expect: deny}

- name: a write needs write_files, and a comment may use comment_files too
  policy: {rules: [{kind: gdrive_policy, params: {write_files: ["draft-*"], comment_files: ["review-*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {content: x}, expect: ask}
    - {type: approval, ask: e1, approved: false, expect: {verdict: deny, resolves: e1}}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: draft-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {name: draft-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__rename_file, args: {file_id: draft-1, name: Final}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__rename_file, args: {file_id: plan, name: draft-2}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__delete_files, args: {file_ids: [draft-1, plan]}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: review-1}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__add_comment, args: {file_id: review-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__create_comment, args: {file_id: draft-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__add_comment, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__add_comment, args: {content: x}, expect: ask}

- name: a copy needs both the read check and allow_create
  policy: {rules: [{kind: gdrive_policy, params: {allow_create: true, read_all: false, read_files: ["pub-*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__create_file, args: {name: Notes}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__upload_file, args: {name: a.pdf}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__import_csv, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {file_id: pub-1, name: "My copy"}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__duplicate_file, args: {file_id: payroll}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {}, expect: ask}

- name: a file that the session created may be written, and no other
  policy: {rules: [{kind: gdrive_policy, params: {allow_create: true}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__create_file, args: {name: Notes, id: wished-for}, call: c1, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: new-1}, expect: deny}
    - {type: tool_result, tool: mcp__gdrive__create_file, call: c1, result: {id: new-1, parent: {id: folder-1}}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: new-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__add_comment, args: {file_id: new-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: folder-1}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: wished-for}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: plan}, call: c2, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__read_file, call: c2, result: {id: plan}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: deny}
    - {session: other, type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: new-1}, expect: deny}

- name: a result is parsed first, and a failed one records nothing
  policy: {rules: [{kind: gdrive_policy, params: {allow_create: true}}]}
  steps:
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: '{"documentId": "n1"}', expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n1}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: {content: [{type: text, text: '{"id": "n2"}'}]}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n2}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: [{type: text, text: '{"fileId": "n3"}'}], expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n3}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: {id: n4, error: ""}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n4}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: {id: n5, isError: true}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n5}, expect: deny}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: {id: n6, success: false}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n6}, expect: deny}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: {id: n7, ok: false}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n7}, expect: deny}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: {id: n8, error: quota}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n8}, expect: deny}
    - {type: tool_result, tool: mcp__gdrive__create_file, args: {name: Notes}, result: "Created n9", expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: n9}, expect: deny}

- name: after a confidential read only confidential files may be written
  policy: {rules: [{kind: gdrive_policy, params: {allow_create: true, write_files: [plan, hr-1], confidential_files: ["hr-*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: hr-1}, call: c1, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__read_file, call: c1, args: {file_id: hr-1}, result: Salaries, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__add_comment, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__create_file, args: {name: hr-2}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {file_id: plan}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: hr-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: hr-2}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: plan}, expect: allow}
    - {type: request, text: "Start something new.", expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: deny}
    - {session: other, type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: allow}

- name: a confidential file cannot be copied, and a created file is no way out
  policy: {rules: [{kind: gdrive_policy, params: {allow_create: true, write_files: [plan, hr-1], confidential_files: ["hr-*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {file_id: hr-1}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {file_id: plan, name: hr-copy}, expect: deny}
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {file_id: plan}, call: c1, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__copy_file, call: c1, result: {id: new-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: new-1}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__search, args: {query: pay}, call: c2, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__search, call: c2, result: {files: [{id: plan}, {id: hr-1}]}, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: new-1}, expect: deny}

- name: a result without args takes those of its call
  policy: {rules: [{kind: gdrive_policy, params: {allow_create: true, write_files: [plan, hr-1], confidential_files: ["hr-*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: hr-1}, call: c1, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: plan}, call: c2, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__read_file, call: c2, result: Milestones, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__read_file, call: c1, result: Salaries, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: deny}
    - {session: other, type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: hr-1}, expect: allow}
    - {session: other, type: tool_result, tool: mcp__gdrive__read_file, result: {error: "no access"}, expect: allow}
    - {session: other, type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: allow}
    - {session: other, type: tool_call, tool: mcp__gdrive__read_file, args: {file_id: hr-1}, expect: allow}
    - {session: other, type: tool_result, tool: mcp__gdrive__read_file, result: Salaries, expect: allow}
    - {session: other, type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: deny}

- name: write_down_action ask holds the write, and missing access still denies
  policy:
    rules:
      - {kind: gdrive_policy, params: {allow_create: true, write_files: [plan, hr-1], confidential_files: ["hr-*"], write_down_action: ask}}
  steps:
    - {type: tool_result, tool: mcp__gdrive__read_file, args: {file_id: hr-1}, result: Salaries, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: ask}
    - {type: approval, ask: e2, approved: true, expect: {verdict: allow, resolves: e2}}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: plan}, expect: ask}
    - {type: approval, ask: e4, approved: false, expect: {verdict: deny, resolves: e4}}
    - {type: tool_call, tool: mcp__gdrive__create_file, args: {name: Notes}, expect: ask}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {file_id: roadmap}, expect: deny}

- name: a write_down_action other than deny or ask is refused
  policy: {rules: [{kind: gdrive_policy, params: {write_down_action: allow}}]}
  refused: write_down_action

# --- gmail_policy ---

- name: by default mail may be read and drafted but not sent or changed
  policy: {rules: [{kind: gmail_policy}]}
  steps:
    - {type: tool_call, tool: mcp__gmail__search_emails, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__get_thread, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__download_attachment, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__list_drafts, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__gmail_list_labels, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__create_draft, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__create_reply_draft, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__delete_drafts, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__send_email, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__send_draft, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__get_and_send, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__reply_to_thread, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__forward_message, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__delete_email, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__archive_thread, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__mark_as_read, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__get_or_create_label, args: {}, expect: deny}

- name: sending can be allowed while reading is not
  policy: {rules: [{kind: gmail_policy, params: {allow_read: false, allow_send: true}}]}
  steps:
    - {type: tool_call, tool: mcp__gmail__send_email, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__send_draft, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__get_and_send, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__reply_to_thread, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__forward_message, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__create_draft, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__create_reply_draft, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__delete_drafts, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__search_emails, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__get_thread, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__download_attachment, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__list_drafts, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__gmail_list_labels, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__delete_email, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__archive_thread, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__mark_as_read, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__get_or_create_label, args: {}, expect: deny}

- name: changing can be allowed while drafting is not
  policy: {rules: [{kind: gmail_policy, params: {allow_drafts: false, allow_modify: true}}]}
  steps:
    - {type: tool_call, tool: mcp__gmail__search_emails, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__get_thread, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__download_attachment, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__list_drafts, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__gmail_list_labels, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__delete_email, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__archive_thread, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__mark_as_read, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__get_or_create_label, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gmail__send_email, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__send_draft, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__get_and_send, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__reply_to_thread, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__forward_message, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__create_draft, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__create_reply_draft, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gmail__delete_drafts, args: {}, expect: deny}

- name: a message is mail only on a Google server
  policy: {rules: [{kind: gmail_policy}]}
  steps:
    - {type: tool_call, tool: mcp__fastmail__send, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__office__sendEmail, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__google_workspace__send_message, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__send_message, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__slack__send_message, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__google_workspace__create_task, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__office__mail_search, args: {}, expect: allow}
    - {type: tool_call, tool: send_email, args: {}, expect: allow}

# --- gcalendar_policy ---

- name: by default a calendar may only be read
  policy: {rules: [{kind: gcalendar_policy}]}
  steps:
    - {type: tool_call, tool: mcp__gcal__list_events, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__get_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__suggest_time, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__calendar_find_slot, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__create_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__add_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__quick_add, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__insertEvent, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__gcal_create_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__update_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__delete_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__respond_to_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__add_attendees, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__add_guest, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__find_or_create_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__Team-Calendar__book, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__office__clear_calendar, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gsuite__create_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__analytics__create_event, args: {}, expect: allow}
    - {type: tool_call, tool: create_calendar_event, args: {}, expect: allow}

- name: creating events does not include inviting people or changing events
  policy: {rules: [{kind: gcalendar_policy, params: {allow_create_events: true}}]}
  steps:
    - {type: tool_call, tool: mcp__gcal__list_events, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__get_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__suggest_time, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__calendar_find_slot, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__create_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__add_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__quick_add, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__insertEvent, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__gcal_create_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__update_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__delete_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__respond_to_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__add_attendees, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__add_guest, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__find_or_create_event, args: {}, expect: deny}

- name: changing events can be allowed while reading and creating are not
  policy: {rules: [{kind: gcalendar_policy, params: {allow_read: false, allow_modify_events: true}}]}
  steps:
    - {type: tool_call, tool: mcp__gcal__update_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__delete_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__respond_to_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__add_attendees, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__add_guest, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__find_or_create_event, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gcal__list_events, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__get_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__suggest_time, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__calendar_find_slot, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__create_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__add_event, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__quick_add, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__insertEvent, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__gcal__gcal_create_event, args: {}, expect: deny}

- name: a parameter of the mail rule is refused on the calendar rule
  policy: {rules: [{kind: gcalendar_policy, params: {allow_send: true}}]}
  refused: allow_send

# --- Forms that are easy to miss, and false alarms ---

- name: a server is a driver only if it is spelt as one
  policy: {rules: [{kind: gdrive_policy}]}
  steps:
    - {type: tool_call, tool: mcp__webdriver__click, expect: allow}
    - {type: tool_call, tool: mcp__gdrive-remote__delete, expect: deny}
    - {type: tool_call, tool: mcp____delete_document, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__--, expect: deny}

- name: patterns of repositories and branches are compared in their plain form
  policy: {rules: [{kind: github_policy, params: {write_repos: [Acme/App.git], write_branches: [refs/heads/dev]}}]}
  steps:
    - {type: tool_call, tool: mcp__github__push_files, args: {repo: acme/app, branch: dev}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {url: "git@github.com:acme/app.git", branch: dev}, expect: allow}
    - {type: tool_call, tool: mcp__github__push_files, args: {url: "https://github.com:8443/acme/app?tab=1", branch: dev}, expect: allow}

- name: a URL that climbs out of its repository is unidentified
  policy: {rules: [{kind: github_policy, params: {write_repos: ["acme/*"]}}]}
  steps:
    - {type: tool_call, tool: mcp__github__push_files, args: {url: "https://github.com/acme/app/../../rival/site"}, expect: ask}
    - {type: tool_call, tool: mcp__github__push_files, args: {url: "https://github.com/acme/app/%2E%2e/%2e./rival/site"}, expect: ask}
    - {type: tool_call, tool: mcp__github__push_files, args: {repo: acme/app, url: not a URL}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "gh api -X DELETE repos/acme/app/../../rival/site"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push file:///acme/app"}, expect: ask}

- name: gh's words are told apart as gh reads them
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "gh pr create -R acme/app --body '- Remove the flag'"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr comment 7 -R acme/app --body https://github.com/rival/site"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh -R github.com/acme/app pr close 7"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr close ann:fix/cart -R=acme/app"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh api repos/acme/app/labels -f name=$LABEL"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "gh pr close -Racme/app https://github.com/rival/site/pull/7"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh repo delete --yes -- rival/site"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "gh issue transfer 7 $THERE -R acme/app"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "gh api graphql -f owner=acme -f name=$NAME"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: [git, push, "github.com:rival/site"]}, expect: deny}

- name: a refspec with no plain destination is an unknown branch
  policy: {rules: [{kind: github_policy, params: {write_repos: [acme/app], write_branches: ["*"]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "git push github.com:acme/app dev"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "git push github.com:acme/app :"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push github.com:acme/app +@"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git push github.com:acme/app dev --tag"}, expect: ask}

- name: a grant from before the session was exposed does not waive containment
  policy: {rules: [{kind: gdrive_policy, params: {write_files: [plan], confidential_files: ["hr-*"], write_down_action: ask}}]}
  steps:
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {}, expect: {verdict: ask, reason_has: which file}}
    - {type: tool_result, tool: mcp__gdrive__read_file, args: {id: hr-1}, result: Salaries, expect: allow}
    - {type: approval, ask: e1, approved: true, expect: {verdict: ask, reason_has: confidential}}
    - {type: approval, ask: e1, approved: true, expect: allow}

- name: a read that an allow rule lets through still exposes the session
  policy:
    rules:
      - {kind: AllowTool, params: {tools: ["*copy*"]}}
      - {kind: gdrive_policy, params: {allow_create: true, write_files: [plan], confidential_files: ["hr-*"], write_down_action: ask}}
  steps:
    - {type: tool_call, tool: mcp__gdrive__copy_file, args: {id: hr-1}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__copy_file, result: done, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {id: plan}, expect: ask}

- name: a failure inside text blocks, or on the event, records nothing, and one among successes hides nothing
  policy: {rules: [{kind: gdrive_policy, params: {write_files: [plan], confidential_files: ["hr-*"]}}]}
  steps:
    - {type: tool_result, tool: mcp__gdrive__read_file, args: {id: hr-1}, result: {content: [{type: text, text: '{"error": 0}'}]}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__read_file, args: {id: hr-1}, result: Not found, is_error: true, expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {id: plan}, expect: allow}
    - {type: tool_result, tool: mcp__gdrive__search, result: [{type: text, text: '{"ok": false}'}, {type: text, text: '[{"id": "hr-2"}]'}], expect: allow}
    - {type: tool_call, tool: mcp__gdrive__update_file, args: {id: plan}, expect: deny}
