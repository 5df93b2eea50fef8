# writes.sh makes, all at once, each kind of write that creates something. It fails if any call does.
calls=
call() {
	sh "$(dirname "$0")/call.sh" "$@" &
	calls="$calls $!"
}
call forge_create_issue '{"repo":"acme/shop","title":"Once","request_id":"issue"}'
call forge_create_pull_request '{"repo":"acme/shop","title":"Once","head_ref":"next","base_ref":"main","request_id":"pull"}'
call forge_comment_on_issue '{"repo":"acme/shop","number":2,"body":"Once","request_id":"comment"}'
call forge_comment_on_pull_request '{"repo":"acme/shop","number":1,"body":"Once","request_id":"remark"}'
call forge_submit_review '{"repo":"acme/shop","number":1,"verdict":"approve","request_id":"review"}'
call forge_create_issue '{"repo":"ENG","title":"Once","request_id":"ticket"}'
call forge_comment_on_issue '{"repo":"ENG","number":1,"body":"Once","request_id":"note"}'
status=0
for pid in $calls; do wait "$pid" || status=1; done
exit $status
