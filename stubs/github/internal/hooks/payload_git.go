package hooks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

const (
	maxPushedCommits  = 2048
	maxStatusBranches = 10
)

type person struct {
	Name     string `json:"name"`
	Email    string `json:"email"`
	Username string `json:"username,omitempty"`
}

type pushedCommit struct {
	ID        string    `json:"id"`
	TreeID    string    `json:"tree_id"`
	Distinct  bool      `json:"distinct"`
	Message   string    `json:"message"`
	Timestamp rest.Time `json:"timestamp"`
	URL       string    `json:"url"`
	Author    person    `json:"author"`
	Committer person    `json:"committer"`
	Added     []string  `json:"added,omitzero"`
	Removed   []string  `json:"removed,omitzero"`
	Modified  []string  `json:"modified,omitzero"`
}

type push struct {
	Ref        string          `json:"ref"`
	Before     string          `json:"before"`
	After      string          `json:"after"`
	Pusher     person          `json:"pusher"`
	Created    bool            `json:"created"`
	Deleted    bool            `json:"deleted"`
	Forced     bool            `json:"forced"`
	BaseRef    *string         `json:"base_ref"`
	Compare    string          `json:"compare"`
	Commits    []*pushedCommit `json:"commits"`
	HeadCommit *pushedCommit   `json:"head_commit"`
}

// pushedRepo is the repository of a push, which alone has two of its times as numbers and a name for its owner.
func (v view) pushedRepo(r *forge.Repo) any {
	type owner struct {
		*rest.User
		Name  string  `json:"name"`
		Email *string `json:"email"`
	}
	wire := struct {
		repo
		Owner        owner  `json:"owner"`
		CreatedAt    int64  `json:"created_at"`
		PushedAt     int64  `json:"pushed_at"`
		Stargazers   int    `json:"stargazers"`
		MasterBranch string `json:"master_branch"`
		Organization string `json:"organization,omitempty"`
	}{repo: v.repo(r), Owner: owner{User: v.User(r.Owner), Name: r.Owner.Login}, CreatedAt: r.CreatedAt.Unix(), PushedAt: r.PushedAt.Unix(), MasterBranch: r.DefaultBranch}
	if r.Owner.Type == forge.TypeOrg {
		wire.Organization = r.Owner.Login
	}
	return wire
}

func (v view) pushed(c forge.RefChanged) (any, error) {
	wire := push{
		Ref: c.Ref, Before: c.Old, After: c.New, Pusher: person{Name: c.Sender.Login, Email: c.Sender.Email()},
		Created: c.Old == gitstore.ZeroID, Deleted: c.New == gitstore.ZeroID, Forced: c.Forced,
		Compare: v.RepoPage(c.Repo) + "/compare/" + c.Old[:12] + "..." + c.New[:12], Commits: []*pushedCommit{},
	}
	if wire.Created {
		wire.Compare = v.RepoPage(c.Repo) + "/compare/" + shortName(c.Ref)
	}
	head := c.Repo.CommitAt(c.New)
	if head == nil {
		return wire, nil
	}
	others := slices.DeleteFunc(c.Repo.StoredRefs(forge.BranchPrefix), func(ref gitstore.Ref) bool { return ref.Name == c.Ref })
	if i := slices.IndexFunc(others, func(ref gitstore.Ref) bool { return ref.ID == head.ID }); i >= 0 {
		wire.BaseRef = &others[i].Name
	}
	commits, known, err := gainedCommits(c, others)
	if err != nil {
		return nil, err
	}
	for _, commit := range append(commits[max(len(commits)-maxPushedCommits, 0):], head) {
		if wire.HeadCommit, err = v.pushedCommit(c.Repo, commit, !known[commit.ID]); err != nil {
			return nil, err
		}
		wire.Commits = append(wire.Commits, wire.HeadCommit)
	}
	wire.Commits = wire.Commits[:len(wire.Commits)-1]
	return wire, nil
}

// gainedCommits returns what a push brought to a branch, oldest first, and which of that the other
// branches hold. A new branch brings only what none of them holds, and a tag nothing.
func gainedCommits(c forge.RefChanged, others []gitstore.Ref) (commits []*gitstore.Commit, known map[string]bool, err error) {
	objects, created := c.Repo.Objects, c.Old == gitstore.ZeroID
	if strings.HasPrefix(c.Ref, forge.TagPrefix) {
		return nil, nil, nil
	}
	base := c.Old
	if created && len(others) > 0 {
		base = others[0].ID
	}
	if commits, err = commitsAfter(objects, base, c.New); err != nil {
		return nil, nil, err
	}
	known = map[string]bool{}
	for _, other := range others {
		ahead, err := commitsAfter(objects, other.ID, c.New)
		if err != nil {
			return nil, nil, err
		}
		lacks := map[string]bool{}
		for _, commit := range ahead {
			lacks[commit.ID] = true
		}
		for _, commit := range commits {
			known[commit.ID] = known[commit.ID] || !lacks[commit.ID]
		}
	}
	return slices.DeleteFunc(slices.Clone(commits), func(commit *gitstore.Commit) bool { return created && known[commit.ID] }), known, nil
}

func commitsAfter(objects *gitstore.Store, base, head string) (commits []*gitstore.Commit, err error) {
	if base != gitstore.ZeroID {
		comparison, err := objects.Compare(base, head)
		return comparison.Ahead, err
	}
	for commit, err := range objects.Log(head, "") {
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	slices.Reverse(commits)
	return commits, nil
}

func (v view) pushedCommit(r *forge.Repo, commit *gitstore.Commit, distinct bool) (*pushedCommit, error) {
	wire := &pushedCommit{
		ID: commit.ID, TreeID: commit.Tree, Distinct: distinct, Message: strings.TrimRight(commit.Message, "\n"), Timestamp: rest.Time(commit.Committer.When),
		URL: v.RepoPage(r) + "/commit/" + commit.ID, Author: v.person(commit.Author), Committer: v.person(commit.Committer),
	}
	if v.forAction {
		return wire, nil
	}
	diff, err := r.Objects.Diff(commit.FirstParent(), commit.ID)
	if err != nil {
		return nil, err
	}
	wire.Added, wire.Removed, wire.Modified = []string{}, []string{}, []string{}
	for _, file := range diff.Files {
		switch file.Status {
		case gitstore.Added:
			wire.Added = append(wire.Added, file.Path())
		case gitstore.Removed:
			wire.Removed = append(wire.Removed, file.Path())
		case gitstore.Renamed:
			wire.Added, wire.Removed = append(wire.Added, file.New.Path), append(wire.Removed, file.Old.Path)
		default:
			wire.Modified = append(wire.Modified, file.Path())
		}
	}
	return wire, nil
}

func (v view) person(s gitstore.Signature) person {
	return person{s.Name, s.Email, cmp.Or(v.Forge.AccountByEmail(s.Email), &forge.Account{}).Login}
}

// shortName returns a ref's name without refs/heads/, refs/tags/ or refs/pull/.
func shortName(ref string) string { return strings.SplitN(ref, "/", 3)[2] }

func refType(ref string) string {
	if strings.HasPrefix(ref, forge.TagPrefix) {
		return "tag"
	}
	return "branch"
}

type refFields struct {
	Ref        string `json:"ref"`
	RefType    string `json:"ref_type"`
	PusherType string `json:"pusher_type"`
}

func describeRef(ref string) refFields { return refFields{shortName(ref), refType(ref), "user"} }

func (view) refDeleted(c forge.RefChanged) any { return describeRef(c.Ref) }

func (view) refCreated(c forge.RefChanged) any {
	return struct {
		refFields
		MasterBranch string  `json:"master_branch"`
		Description  *string `json:"description"`
	}{describeRef(c.Ref), c.Repo.DefaultBranch, plainjson.OrNull(c.Repo.Description)}
}

func (v view) statusCreated(c forge.StatusCreated) (any, error) {
	type branch struct {
		Name      string          `json:"name"`
		Commit    rest.ObjectLink `json:"commit"`
		Protected bool            `json:"protected"`
	}
	sha, branches := c.Status.SHA, []branch{}
	for _, ref := range c.Repo.StoredRefs(forge.BranchPrefix) {
		holds, err := c.Repo.Objects.IsAncestor(sha, ref.ID)
		if err != nil {
			return nil, err
		}
		if name := shortName(ref.Name); holds && len(branches) < maxStatusBranches {
			branches = append(branches, branch{name, rest.ObjectLink{SHA: ref.ID, URL: v.RepoURL(c.Repo) + "/commits/" + ref.ID}, c.Repo.Protections[name] != nil})
		}
	}
	status := v.Status(c.Status)
	status.Creator = nil
	return struct {
		rest.Status
		// These two hide keys that the event lacks.
		URL      string      `json:"url,omitempty"`
		NodeID   string      `json:"node_id,omitempty"`
		SHA      string      `json:"sha"`
		Name     string      `json:"name"`
		Commit   rest.Commit `json:"commit"`
		Branches []branch    `json:"branches"`
	}{Status: status, SHA: sha, Name: c.Repo.FullName(), Commit: v.Commit(c.Repo, c.Repo.CommitAt(sha)), Branches: branches}, nil
}
