package graph_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRefusedMutation_ChangesNothing(t *testing.T) {
	c := start(t)
	pull, eve := c.pull("id", "id"), c.get("id", `{user(login:"eve"){id}}`)
	before := c.rest("/issues/1/timeline").Raw
	assert.Contains(t, c.refusal(`mutation{updatePullRequest(input:{pullRequestId:%q,title:"New",state:CLOSED,assigneeIds:[%q]}){clientMutationId}}`, pull, eve), "UNPROCESSABLE")
	assert.Equal(t, "Apply the discount", c.pull("title", "title"))
	assert.Equal(t, before, c.rest("/issues/1/timeline").Raw)
}

func TestLastEdit(t *testing.T) {
	c := start(t)
	const edit = "editor{login} lastEditedAt"
	assert.JSONEq(t, `{"editor":null,"lastEditedAt":null}`, c.pull("@this", edit))
	c.do(http.MethodPatch, "/repos/acme/shop/pulls/1", map[string]string{"title": "New"})
	assert.Empty(t, c.pull("lastEditedAt", edit), "a title is not the body")
	c.do(http.MethodPatch, "/repos/acme/shop/pulls/1", map[string]string{"body": "New"})
	assert.Equal(t, "alice", c.pull("editor.login", edit))
	assert.Equal(t, c.rest("/pulls/1").Get("updated_at").Str, c.pull("lastEditedAt", edit))

	c.as("bob").do(http.MethodPut, "/repos/acme/shop/pulls/1/reviews/"+c.rest("/pulls/1/reviews").Get("0.id").Raw, map[string]string{"body": "New"})
	assert.Equal(t, "bob", c.pull("reviews.nodes.0.editor.login", "reviews(first:1){nodes{"+edit+"}}"))
}

func TestWholeTimeline(t *testing.T) {
	c := start(t)
	old := c.pull("headRefOid", "headRefOid")
	commit := c.rest("/git/commits/" + old)
	_, amended := c.do(http.MethodPost, "/repos/acme/shop/git/commits", map[string]any{
		"message": "Amended", "tree": commit.Get("tree.sha").Str, "parents": []string{commit.Get("parents.0.sha").Str},
	})
	c.do(http.MethodPatch, "/repos/acme/shop/git/refs/heads/fix", map[string]any{"sha": amended.Get("sha").Str, "force": true})
	c.do(http.MethodPost, "/repos/acme/shop/issues/3/comments", map[string]string{"body": "See #1"})
	c.do(http.MethodPatch, "/repos/acme/shop/pulls/1", map[string]string{"body": "Closes #2"})

	assert.Equal(t, `["PullRequestCommit","PullRequestReview","LabeledEvent","IssueComment","HeadRefForcePushedEvent","CrossReferencedEvent"]`,
		c.pull("timelineItems.nodes.#.__typename", "timelineItems(first:9){nodes{__typename}}"))
	assert.Equal(t, old, c.pull("timelineItems.nodes.0.beforeCommit.oid",
		"timelineItems(last:1,itemTypes:[HEAD_REF_FORCE_PUSHED_EVENT]){nodes{...on HeadRefForcePushedEvent{beforeCommit{oid}}}}"))
	assert.Equal(t, `[{"willCloseTarget":true,"source":{"number":1}}]`, c.repo("issue.timelineItems.nodes",
		"issue(number:2){timelineItems(first:9,itemTypes:[CROSS_REFERENCED_EVENT,CONNECTED_EVENT]){nodes{...on CrossReferencedEvent{willCloseTarget source{...on PullRequest{number}}}}}}"))
}
