name: wireproof
description: Find out whether a program speaks its protocol, with annotations and a job summary.
inputs:
  args:
    description: The words after `wireproof` and before `--`, such as `mcp --revision all`. Quotes group words; nothing is expanded.
    required: true
  command:
    description: The subject's command, quoted in the same way.
    default: ""
  output-dir:
    description: Where the reports and the recording go.
    default: wireproof-report
  baseline:
    description: A file of known failures.
    default: ""
  shard:
    description: Part I of N, as in `2/4`.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      # Inputs travel as variables, so that the shell never reads them as code.
      env:
        WIREPROOF_ARGS: ${{ inputs.args }}
        WIREPROOF_COMMAND: ${{ inputs.command }}
        WIREPROOF_OUTPUT_DIR: ${{ inputs.output-dir }}
        WIREPROOF_BASELINE: ${{ inputs.baseline }}
        WIREPROOF_SHARD: ${{ inputs.shard }}
      run: |
        [ -f "$GITHUB_ACTION_PATH/dist/wireproof.js" ] || (cd "$GITHUB_ACTION_PATH" && node scripts/setup.js)
        words=()
        add_words() {
          printf '%s' "$1" | xargs true
          while IFS= read -r -d '' word; do words+=("$word"); done < <(printf '%s' "$1" | xargs printf '%s\0')
        }
        add_words "$WIREPROOF_ARGS"
        words+=(--github --output-dir "$WIREPROOF_OUTPUT_DIR")
        [ -z "$WIREPROOF_BASELINE" ] || words+=(--baseline "$WIREPROOF_BASELINE")
        [ -z "$WIREPROOF_SHARD" ] || words+=(--shard "$WIREPROOF_SHARD")
        [ -z "$WIREPROOF_COMMAND" ] || { words+=(--); add_words "$WIREPROOF_COMMAND"; }
        exec node "$GITHUB_ACTION_PATH/dist/wireproof.js" "${words[@]}"
