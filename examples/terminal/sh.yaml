# yaml-language-server: $schema=../../schemas/terminal-contract.json
env:
  PS1: "ready> "
tests:
  - name: The shell does arithmetic
    run: sh
    steps:
      - expect: "ready> "
      - line: echo $((6 * 7))
      - expect: "42\n"
      - line: exit 3
      - exit: 3

  - name: Ctrl-C ends the job and not the shell
    run: sh
    steps:
      - expect: "ready> "
      - line: sh -c 'echo started; exec sleep 60'
      - expect: "started\n"
      - key: Ctrl+C
      - expect: "ready> "
      - line: echo status $?
      - expect: status 130

  - name: Programs see a new window size
    run: sh
    steps:
      - expect: "ready> "
      - resize: 100x30
      - line: stty size
      - expect: 30 100
      - key: Ctrl+D
      - exit: 0
      - restored: true
