#!/bin/sh
# Search a site through a session, with curl and jq alone. Usage: sh session.sh URL WORDS
set -eu
hub=${PAPRIKA_HUB:-http://localhost:8000}
post() { curl -sS --fail-with-body "$hub$1" -d "$2"; }

session=/sessions/$(post /sessions "$(jq -n --arg url "$1" '{initial_url: $url, headless: true}')" | jq -r .session_id)
trap 'curl -sS -X DELETE "$hub$session"' EXIT
curl -sS "$hub$session/outline" | jq -r .result
post "$session/fill" "$(jq -n --arg words "$2" '{selector: "role=textbox", value: $words}')"
post "$session/press" '{"key": "Enter"}'
post "$session/capture" '{"label": "results"}'
