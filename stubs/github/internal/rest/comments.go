package rest

import (
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func commentOperations(t table) {
	t.add("issues/list-comments", forge.NeedTrackerRead, on(issueInPath, listComments))
	t.add("issues/list-comments-for-repo", forge.NeedTrackerRead, listRepoComments)
	t.add("issues/create-comment", forge.NeedTrackerWrite, on(issueInPath, createComment))
	t.add("issues/get-comment", forge.NeedTrackerRead, on(commentInPath, getComment))
	t.add("issues/update-comment", forge.NeedTrackerWrite, on(commentInPath, updateComment))
	t.add("issues/delete-comment", forge.NeedTrackerWrite, on(commentInPath, deleteComment))
}

type commentInput struct {
	Body string `json:"body"`
}

func commentInPath(c *call) (*forge.Comment, error) {
	return c.Forge.Comment(c.Caller, c.repo, c.id("comment_id"))
}

// commentsSince scans only if the request asks it to, so that a plain page costs the same at any length.
func (c *call) commentsSince(comments []*forge.Comment) []*forge.Comment {
	since := c.timeArg("since")
	if since.IsZero() {
		return comments
	}
	return lists.Where(comments, func(comment *forge.Comment) bool { return !comment.UpdatedAt.Before(since) })
}

func listComments(c *call, issue *forge.Issue) error {
	return list(c, c.commentsSince(issue.Comments), c.Comment)
}

func listRepoComments(c *call) error {
	comments := c.commentsSince(c.repo.Comments)
	if !c.Caller.Can(c.repo, forge.NeedIssuesRead+","+forge.NeedPullsRead, forge.RoleRead) {
		comments = lists.Where(comments, func(comment *forge.Comment) bool { return c.Caller.Reads(comment.Issue) })
	}
	if c.arg("sort") == "updated" {
		comments = slices.SortedStableFunc(slices.Values(comments), func(a, b *forge.Comment) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	// The direction is ignored without the sort.
	if c.arg("direction") == "desc" && c.query.Has("sort") {
		comments = pageBackwards(c, comments)
	} else {
		comments = page(c, comments)
	}
	for _, comment := range comments {
		c.Caller.Used(comment.Issue)
	}
	return c.ok(lists.Map(comments, c.Comment))
}

func createComment(c *call, issue *forge.Issue) error {
	var in commentInput
	if err := c.decode(&in); err != nil {
		return err
	}
	comment, err := c.Forge.CreateComment(c.Caller, issue, in.Body)
	if err != nil {
		return err
	}
	wire := c.Comment(comment)
	return c.createdAt(wire.URL, wire)
}

func getComment(c *call, comment *forge.Comment) error {
	return c.dated(comment.UpdatedAt, c.Comment(comment))
}

func updateComment(c *call, comment *forge.Comment) error {
	var in commentInput
	if err := c.decode(&in); err != nil {
		return err
	}
	if err := c.Forge.EditComment(c.Caller, comment, in.Body); err != nil {
		return err
	}
	return getComment(c, comment)
}

func deleteComment(c *call, comment *forge.Comment) error {
	return c.done(c.Forge.DeleteComment(c.Caller, comment))
}
