package rest

import (
	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func statusOperations(t table) {
	t.add("repos/create-commit-status", forge.NeedStatusesWrite, createStatus)
	t.add("repos/list-commit-statuses-for-ref", forge.NeedStatusesRead, on(statusRef, func(c *call, sha string) error {
		return c.ok(lists.Map(pageBackwards(c, c.repo.Statuses(sha)), c.Status))
	}))
	t.add("repos/get-combined-status-for-ref", forge.NeedStatusesRead, on(statusRef, getCombinedStatus))
}

func statusRef(c *call) (string, error) {
	if sha, ok := c.repo.ResolveCommit(c.param("ref")); ok {
		return sha, nil
	}
	return "", forge.Refuse(forge.KindNotFound, "ref-missing", "Ref not found")
}

// Status is a commit status.
type Status struct {
	URL         string  `json:"url"`
	AvatarURL   string  `json:"avatar_url"`
	ID          int64   `json:"id"`
	NodeID      string  `json:"node_id"`
	State       string  `json:"state"`
	Description *string `json:"description"`
	TargetURL   *string `json:"target_url"`
	Context     string  `json:"context"`
	CreatedAt   Time    `json:"created_at"`
	UpdatedAt   Time    `json:"updated_at"`
	Creator     *User   `json:"creator,omitempty"`
}

// Status renders a status.
func (v View) Status(s *forge.Status) Status {
	return Status{
		URL: v.RepoURL(s.Repo) + "/statuses/" + s.SHA, AvatarURL: AvatarURL(s.Creator), ID: s.ID, NodeID: s.NodeID, State: s.State,
		Description: plainjson.OrNull(s.Description), TargetURL: plainjson.OrNull(s.TargetURL), Context: s.Context,
		CreatedAt: Time(s.CreatedAt), UpdatedAt: Time(s.CreatedAt), Creator: v.User(s.Creator),
	}
}

func createStatus(c *call) error {
	var in forge.NewStatus
	if err := c.decode(&in); err != nil {
		return err
	}
	status, err := c.Forge.CreateStatus(c.Caller, c.repo, c.param("sha"), in)
	if err != nil {
		return err
	}
	wire := c.Status(status)
	return c.createdAt(wire.URL, wire)
}

func getCombinedStatus(c *call, sha string) error {
	latest, commit := c.repo.LatestStatuses(sha), c.RepoURL(c.repo)+"/commits/"+sha
	statuses := lists.Map(page(c, latest), c.Status)
	for i := range statuses {
		statuses[i].Creator = nil
	}
	return c.ok(struct {
		State      string   `json:"state"`
		Statuses   []Status `json:"statuses"`
		SHA        string   `json:"sha"`
		TotalCount int      `json:"total_count"`
		Repository *Repo    `json:"repository"`
		CommitURL  string   `json:"commit_url"`
		URL        string   `json:"url"`
	}{c.repo.CombinedState(sha), statuses, sha, len(latest), c.Repo(c.repo), commit, commit + "/status"})
}
