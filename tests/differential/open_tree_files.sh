#!/usr/bin/env bash
# Opens other projects' tree files: shows, draws and inits each, and runs the model that init prints.
# If the folder has nav2/recovery.toml, it also checks that model's known runs.
#
# Usage: open_tree_files.sh FOLDER path/to/btspace
set -uo pipefail

folder=${1:?give the folder of tree files}
btspace=${2:?give the path of btspace}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0
failed=0

try() {
  if "$@" >"$scratch/log" 2>&1; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "FAILED: $*"
    cat "$scratch/log"
  fi
}

draws() {
  rm -rf "$scratch/out"
  "$btspace" show "$1" --out "$scratch/out" | grep '^tree ' && ls "$scratch"/out/*.png "$scratch"/out/*.svg
}

inits() {
  "$btspace" init "$1" >"$scratch/model.toml" && "$btspace" map "$scratch/model.toml" --samples 4
}

# Whether the JSON on standard input, as `it`, satisfies a Python expression.
satisfies() {
  python3 -c 'import json, sys; it = json.load(sys.stdin); print(it); sys.exit(not eval(sys.argv[1]))' "$1"
}

# The run of the tree $1 from dist = 6 and stuck = $2 has the outcome $3 after $4 seconds.
runs() {
  "$btspace" simulate "$recovery" --tree "$1" --at dist=6 --at "stuck=$2" --json |
    satisfies "it['outcome'] == '$3' and abs(it['time'] - $4) < 0.05"
}

refutes_recovery() {
  "$btspace" check "$recovery" --only recovers --json >"$scratch/check.json"
  [ $? -eq 1 ] && satisfies "it['checks'][0]['witness']['start']['stuck'] == 3" <"$scratch/check.json"
}

while IFS= read -r -d '' file; do
  try draws "$file"
  try inits "$file"
done < <(find "$folder" \( -name '*.xml' -o -name '*.btproj' \) -print0 | sort -z)

recovery=$folder/nav2/recovery.toml
if [ -f "$recovery" ]; then
  try runs main 0 success 11.8
  try runs main 2 success 53.8
  try runs main 3 failure 89.4
  try runs wrapping 3 success 101.8
  try refutes_recovery
fi

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
