# call.sh TOOL ARGUMENTS is the least of MCP clients. It prints the answer, and fails if the call did.
answer=$(curl -fsS "http://127.0.0.1:$PORT/mcp" -H "Authorization: Bearer ${CALLER_TOKEN-token-of-the-triage-agent}" \
	-H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' \
	-d "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"$1\",\"arguments\":$2}}") || exit 2
printf '%s\n' "$answer" | sed 's/\\"/"/g'
case $answer in *'"isError":true'* | *'"error":{"code":-'*) exit 1 ;; esac
