# UNTRIED: written from the commands in zit's own interoperability test, and never run against zit.
# zit parses artifacts, makes deltas and reads content through its library alone, so those operations are missing.
format: 1
name: zit (untried preset)
operations:
  init: [zit, init]
  commit:
    - [zit, add, "{files}"]
    - [zit, commit, -m, "{message}", --user, "{user}"]
  checkout: [zit, open]
  serve: [zit, serve, --port, "{port}"]
  clone: [zit, clone, "{url}", "{dir}"]
  push: [zit, push, "{url}"]
  pull: [zit, pull, "{url}"]
  repack: [zit, pack]
  shun: [zit, shun, --force, --defer, "{name}"]
