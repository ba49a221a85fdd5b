# The real program as the subject. {fossil} is the one that --fossil names.
format: 1
name: fossil
operations:
  create-delta: ["{fossil}", test-delta-create, "{source}", "{target}", "{output}"]
  apply-delta: ["{fossil}", test-delta-apply, "{source}", "{delta}", "{output}"]
  init:
    - ["{fossil}", init, "{repo}"]
    # The back office would outlive the server that started it.
    - ["{fossil}", settings, backoffice-disable, "1", -R, "{repo}"]
    - ["{fossil}", open, --nosync, "{repo}"]
  commit:
    - ["{fossil}", add, "{files}"]
    - ["{fossil}", commit, --hash, --nosync, --no-warnings, -m, "{message}"]
  remove: ["{fossil}", rm, "{files}"]
  branch:
    - ["{fossil}", add, "{files}"]
    - ["{fossil}", commit, --hash, --nosync, --no-warnings, -m, "{message}", --branch, "{branch}"]
  tag: ["{fossil}", tag, add, "{tag}", current]
  checkout: ["{fossil}", open, --nosync, "{repo}", "{branch}"]
  read: ["{fossil}", artifact, -R, "{repo}", "{name}", "{output}"]
  serve: ["{fossil}", server, --localhost, --nojail, --port, "{port}", "{repo}"]
  clone: ["{fossil}", clone, --once, "{url}", "{repo}"]
  push: ["{fossil}", push, --once, -R, "{repo}", "{url}"]
  pull: ["{fossil}", pull, --once, -R, "{repo}", "{url}"]
  push-as: ["{fossil}", push, --once, -R, "{repo}", "{login-url}"]
  add-user:
    - ["{fossil}", user, new, -R, "{repo}", "{user}", "", "{password}"]
    - ["{fossil}", user, capabilities, -R, "{repo}", "{user}", io]
  repack: ["{fossil}", rebuild, --compress-only, "{repo}"]
  # Fossil has no command for this.
  shun: ["{fossil}", sql, -R, "{repo}", "INSERT INTO shun(uuid, mtime) VALUES('{name}', now())"]
