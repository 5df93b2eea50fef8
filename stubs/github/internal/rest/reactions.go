package rest

import (
	"net/http"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// reactionTarget is something that takes reactions, and the issue or pull request that it is part of.
type reactionTarget struct {
	issue *forge.Issue
	*forge.Reactable
}

func reactionOperations(t table) {
	t.addReactions("for-issue", "for-issue", forge.NeedTrackerRead, forge.NeedTrackerWrite, func(c *call) (reactionTarget, error) {
		issue, err := issueInPath(c)
		if err != nil {
			return reactionTarget{}, err
		}
		return reactionTarget{issue, &issue.Reactable}, nil
	})
	t.addReactions("for-issue-comment", "for-issue-comment", forge.NeedTrackerRead, forge.NeedTrackerWrite, func(c *call) (reactionTarget, error) {
		comment, err := commentInPath(c)
		if err != nil {
			return reactionTarget{}, err
		}
		return reactionTarget{comment.Issue, &comment.Reactable}, nil
	})
}

// addReactions adds the three operations on one kind of target, by the ends of their ids.
func (t table) addReactions(suffix, deleteSuffix string, read, write forge.Need, find finder[reactionTarget]) {
	t.add("reactions/list-"+suffix, read, on(find, listReactions))
	t.add("reactions/create-"+suffix, write, on(find, createReaction))
	t.add("reactions/delete-"+deleteSuffix, write, on(find, deleteReaction))
}

// Reaction is one account's emoji.
type Reaction struct {
	ID        int64  `json:"id"`
	NodeID    string `json:"node_id"`
	User      *User  `json:"user"`
	Content   string `json:"content"`
	CreatedAt Time   `json:"created_at"`
}

func (v View) reaction(r *forge.Reaction) Reaction {
	return Reaction{r.ID, r.NodeID, v.User(r.Author), r.Content, Time(r.CreatedAt)}
}

func listReactions(c *call, target reactionTarget) error {
	content := c.arg("content")
	return list(c, lists.Where(target.Reactions, func(r *forge.Reaction) bool { return content == "" || r.Content == content }), c.reaction)
}

func createReaction(c *call, target reactionTarget) error {
	var in struct {
		Content string `json:"content"`
	}
	if err := c.decode(&in); err != nil {
		return err
	}
	reaction, created, err := c.Forge.React(c.Caller, target.issue, target.Reactable, in.Content)
	if err != nil {
		return err
	}
	if created {
		return c.json(http.StatusCreated, c.reaction(reaction))
	}
	return c.ok(c.reaction(reaction))
}

func deleteReaction(c *call, target reactionTarget) error {
	return c.done(c.Forge.Unreact(c.Caller, target.issue, target.Reactable, c.id("reaction_id")))
}
