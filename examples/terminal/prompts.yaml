# yaml-language-server: $schema=../../schemas/terminal-contract.json
# wireproof's own prompts: the installed command, or else the one that is built in this checkout.
cwd: .
tests:
  - name: A question gives help, asks again after a slip, and takes a yes
    run: &ask $(command -v wireproof || echo node ../../dist/wireproof.js) terminal prompts/question.yaml --output-dir "$HOME"
    steps:
      - screen: Can you read the logo?
      - expect: &prompt "? help] > "
      - line: "?"
      - expect: A skipped question never counts as a pass.
      - expect: *prompt
      - line: maybe
      - expect: *prompt
      - line: "y"
      - expect: 1 PASS
      - exit: 0
      - restored: true

  - name: Ctrl-C at a question still ends with a report
    run: *ask
    steps:
      - expect: *prompt
      - key: Ctrl+C
      - expect: the run was interrupted
      - expect: report.html
      - exit: 1
      - restored: true
