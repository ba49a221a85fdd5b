tests:
  - name: The logo is legible
    ask: Can you read the logo?
