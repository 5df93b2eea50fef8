package graph_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/stubs/github/internal/graph"
)

// Each step runs after those before it. $NAME is an id from the world, or the value that a step saved.
func TestMutations(t *testing.T) {
	c := start(t)
	ids := map[string]string{
		"REPO": c.repo("id", "id"), "PULL": c.pull("id", "id"), "ISSUE": c.repo("issue.id", "issue(number:2){id}"),
		"BOB": c.get("id", `{user(login:"bob"){id}}`), "ALICE": c.get("id", `{viewer{id}}`),
		"MAIN": c.pull("baseRefOid", "baseRefOid"), "FIX": c.pull("headRefOid", "headRefOid"),
	}
	for _, step := range []struct{ name, input, path, want string }{
		{"createLabel", `repositoryId:$REPO,name:"new",color:"00ff00"`, "label.id", "$LABEL"},
		{"updateLabel", `id:$LABEL,name:"newer"`, "label.name", "newer"},
		{"addLabelsToLabelable", `labelableId:$ISSUE,labelIds:[$LABEL]`, "labelable.labels.totalCount", "2"},
		{"deleteLabel", `id:$LABEL,clientMutationId:"1"`, "clientMutationId", "1"},
		{"removeLabelsFromLabelable", `labelableId:$ISSUE,labelIds:[]`, "labelable.labels.totalCount", "1"},
		{"clearLabelsFromLabelable", `labelableId:$ISSUE`, "labelable.labels.totalCount", "0"},
		{"addAssigneesToAssignable", `assignableId:$ISSUE,assigneeIds:[$ALICE]`, "assignable.assignees.totalCount", "2"},
		{"removeAssigneesFromAssignable", `assignableId:$ISSUE,assigneeIds:[$ALICE,$BOB]`, "assignable.assignees.totalCount", "0"},
		{"addComment", `subjectId:$ISSUE,body:"Hi"`, "commentEdge.node.id", "$COMMENT"},
		{"minimizeComment", `subjectId:$COMMENT,classifier:SPAM`, "minimizedComment.isMinimized", "true"},
		{"unminimizeComment", `subjectId:$COMMENT`, "unminimizedComment.isMinimized", "false"},
		{"addReaction", `subjectId:$COMMENT,content:EYES`, "subject.reactions.totalCount", "1"},
		{"removeReaction", `subjectId:$COMMENT,content:EYES`, "subject.reactions.totalCount", "0"},
		{"deleteIssueComment", `id:$COMMENT,clientMutationId:"2"`, "clientMutationId", "2"},
		{"requestReviews", `pullRequestId:$PULL,userIds:[$ALICE]`, "pullRequest.reviewRequests.totalCount", "1"},
		{"requestReviews", `pullRequestId:$PULL,union:true`, "pullRequest.reviewRequests.totalCount", "1"},
		{"requestReviews", `pullRequestId:$PULL,userIds:[]`, "pullRequest.reviewRequests.totalCount", "0"},
		{"addPullRequestReview", `pullRequestId:$PULL,commitOID:$FIX,threads:[{path:"cart.go",startLine:1,line:2,body:"a"}]`, "pullRequestReview.id", "$DRAFT"},
		{"addPullRequestReviewThread", `pullRequestReviewId:$DRAFT,path:"cart.go",subjectType:FILE,body:"b"`, "thread.subjectType", "FILE"},
		{"deletePullRequestReview", `pullRequestReviewId:$DRAFT`, "pullRequestReview.pullRequest.reviewThreads.totalCount", "1"},
		{"addPullRequestReviewComment", `pullRequestId:$PULL,path:"cart.go",position:1,body:"c"`, "comment.id", "$REMARK"},
		{"addPullRequestReviewComment", `inReplyTo:$REMARK,body:"d"`, "comment.replyTo.body", "c"},
		{"updatePullRequestReviewComment", `pullRequestReviewCommentId:$REMARK,body:"e"`, "pullRequestReviewComment.body", "e"},
		{"submitPullRequestReview", `pullRequestId:$PULL,event:REQUEST_CHANGES`, "pullRequestReview.id", "$REVIEW"},
		{"deletePullRequestReviewComment", `id:$REMARK`, "pullRequestReview.comments.totalCount", "1"},
		{"updatePullRequestReview", `pullRequestReviewId:$REVIEW,body:"f"`, "pullRequestReview.body", "f"},
		{"dismissPullRequestReview", `pullRequestReviewId:$REVIEW,message:"g"`, "pullRequestReview.state", "DISMISSED"},
		{"enablePullRequestAutoMerge", `pullRequestId:$PULL,expectedHeadOid:$FIX`, "pullRequest.autoMergeRequest.enabledBy.login", "alice"},
		{"disablePullRequestAutoMerge", `pullRequestId:$PULL`, "pullRequest.autoMergeRequest.enabledBy.login", ""},
		{"convertPullRequestToDraft", `pullRequestId:$PULL`, "pullRequest.isDraft", "true"},
		{"createRef", `repositoryId:$REPO,name:"refs/heads/next",oid:$MAIN`, "ref.id", "$REF"},
		{"updatePullRequest", `pullRequestId:$PULL,baseRefName:"next"`, "pullRequest.baseRef.name", "next"},
		{"createCommitOnBranch", `branch:{id:$REF},expectedHeadOid:$MAIN,message:{headline:"h"},fileChanges:{additions:[{path:"x",contents:""}]}`, "commit.parents.totalCount", "1"},
		{"updatePullRequestBranch", `pullRequestId:$PULL`, "pullRequest.commits.totalCount", "2"},
		{"updateRef", `refId:$REF,oid:$MAIN,force:true`, "ref.target.oid", ids["MAIN"]},
		{"deleteRef", `refId:$REF,clientMutationId:"3"`, "clientMutationId", "3"},
		{"updateRepository", `repositoryId:$REPO,description:"i"`, "repository.description", "i"},
		{"archiveRepository", `repositoryId:$REPO`, "repository.isArchived", "true"},
		{"unarchiveRepository", `repositoryId:$REPO`, "repository.isArchived", "false"},
	} {
		input := os.Expand(step.input, func(name string) string { return fmt.Sprintf("%q", ids[name]) })
		selection := "{" + strings.ReplaceAll(step.path, ".", "{") + strings.Repeat("}", strings.Count(step.path, ".")+1)
		got := c.get(step.path, "mutation{%s(input:{%s})%s}", step.name, input, selection)
		if name, save := strings.CutPrefix(step.want, "$"); save {
			ids[name] = got
		} else {
			assert.Equal(t, step.want, got, step.name)
		}
	}
	assert.Equal(t, "0", c.repo("issue.comments.totalCount", "issue(number:2){comments{totalCount}}"))
	assert.Equal(t, "CLOSED", c.pull("state", "state"), "its base was deleted")
}

func TestMutations_Concurrently(t *testing.T) {
	c := start(t)
	pull := c.pull("id", "id")
	var group sync.WaitGroup
	for range 32 {
		group.Go(func() {
			c.get("subject", `mutation{addComment(input:{subjectId:%q,body:"Hi"}){subject{id}}}`, pull)
			c.pull("mergeable", "mergeable comments(last:5){nodes{body}} files(first:5){nodes{path}}")
		})
	}
	group.Wait()
	distinct := map[string]bool{}
	for _, id := range gjson.Parse(c.pull("comments.nodes.#.id", "comments(first:100){nodes{id}}")).Array() {
		distinct[id.Str] = true
	}
	assert.Len(t, distinct, 33)
}

func TestDocs_NameEveryRootField(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/graphql.md")
	require.NoError(t, err)
	for _, op := range graph.Ops() {
		if graph.Resolves("Query", op) || graph.Resolves("Mutation", op) {
			assert.True(t, strings.Contains(string(page), "`"+op+"`"), op)
		}
	}
}
