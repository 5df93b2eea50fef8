package linear

import (
	"cmp"
	"strings"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type commentCreateInput struct {
	attribution
	ID                    *string
	IssueID, ParentID     graphql.Optional[*string]
	Body                  string
	DoNotSubscribeToIssue graphql.Ignored
}

func checkBody(body string) error {
	if strings.TrimSpace(body) == "" {
		return badArgument("body", "isNotEmpty", "should not be empty")
	}
	return nil
}

func (s session) createComment(in commentCreateInput) (*comment, error) {
	by, err := s.authorOf(in.attribution)
	c := &comment{author: by, body: in.Body}
	err = cmp.Or(err, checkBody(in.Body), link(s.workspace, &c.issue, "issueId", in.IssueID),
		link(s.workspace, &c.parent, "parentId", in.ParentID), checkNewID[*comment](s.workspace, in.ID))
	switch {
	case err != nil:
		return nil, err
	case c.issue == nil:
		return nil, badArgument("issueId", "isDefined", "should not be null or undefined")
	case c.parent != nil && (c.parent.parent != nil || c.parent.issue != c.issue):
		return nil, inputError(ruleInvalidInput, "incorrect parent", "Parent comment must be a top level comment.")
	}
	return s.addComment(c, in.ID), nil
}

func (w *workspace) addComment(c *comment, id *string) *comment {
	c.issue.comments = append(c.issue.comments, insert(w, &w.comments, c, id))
	w.touch(&c.issue.record)
	return c
}

func (s session) wrote(c *comment) bool { return c.user == s.user || c.bot != nil && s.user.app }

func (s session) updateComment(id string, body *string, skipEditedAt bool) (*comment, error) {
	c, err := find[*comment](s.workspace, id)
	switch {
	case err != nil:
		return nil, err
	case !s.wrote(c):
		return nil, forbidden(ruleForbidden, "Cannot modify Comment")
	case body == nil:
		return c, nil
	}
	if err := checkBody(*body); err != nil {
		return nil, err
	}
	c.body = *body
	if s.touch(&c.record); !skipEditedAt {
		c.editedAt = c.updatedAt
	}
	return c, nil
}

func (s session) deleteComment(id string) (*comment, error) {
	c, err := find[*comment](s.workspace, id)
	if err != nil {
		return nil, err
	}
	if !s.wrote(c) && !s.user.admin {
		return nil, forbidden(ruleForbidden, "Cannot delete Comment")
	}
	for _, gone := range append(c.replies(), c) {
		remove(s.workspace, &s.comments, gone)
		c.issue.comments = lists.Without(c.issue.comments, gone)
	}
	return c, nil
}

func (c *comment) replies() []*comment {
	return lists.Where(c.issue.comments, func(other *comment) bool { return other.parent == c })
}
