package rest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type shortBranch struct {
	Name      string     `json:"name"`
	Commit    ObjectLink `json:"commit"`
	Protected bool       `json:"protected"`
}

type branch struct {
	Name   string `json:"name"`
	Commit Commit `json:"commit"`
	Links  struct {
		Self string `json:"self"`
		HTML string `json:"html"`
	} `json:"_links"`
	Protected     bool              `json:"protected"`
	Protection    protectionSummary `json:"protection"`
	ProtectionURL string            `json:"protection_url"`
}

// protectionSummary is the part of a branch's rules that anybody who can read it may see.
type protectionSummary struct {
	Enabled bool `json:"enabled"`
	Checks  struct {
		EnforcementLevel string         `json:"enforcement_level"`
		Contexts         []string       `json:"contexts"`
		Checks           []summaryCheck `json:"checks"`
	} `json:"required_status_checks"`
}

type summaryCheck struct {
	Context string `json:"context"`
	AppID   *int64 `json:"app_id"`
}

type tag struct {
	Name       string     `json:"name"`
	ZipballURL string     `json:"zipball_url"`
	TarballURL string     `json:"tarball_url"`
	Commit     ObjectLink `json:"commit"`
	NodeID     string     `json:"node_id"`
}

func branchOperations(t table) {
	t.add("repos/list-branches", forge.NeedContentsRead, listBranches)
	t.add("repos/get-branch", forge.NeedContentsRead, getBranch)
	t.add("repos/rename-branch", forge.NeedContentsWrite, renameBranch)
	t.add("repos/list-branches-for-head-commit", forge.NeedContentsRead, on(commitAt("commit_sha"), func(c *call, commit *gitstore.Commit) error {
		return c.ok(lists.Map(lists.Where(c.repo.StoredRefs(forge.BranchPrefix), func(ref gitstore.Ref) bool { return ref.ID == commit.ID }), c.shortBranch))
	}))
	t.add("repos/list-tags", forge.NeedMetadata, listTags)
}

func (c *call) commitLink(sha string) ObjectLink {
	return ObjectLink{SHA: sha, URL: c.RepoURL(c.repo) + "/commits/" + sha}
}

func (c *call) shortBranch(ref gitstore.Ref) shortBranch {
	name := strings.TrimPrefix(ref.Name, forge.BranchPrefix)
	return shortBranch{name, c.commitLink(ref.ID), c.repo.Protections[name] != nil}
}

func (c *call) branch(name string) branch {
	url, rules := c.RepoURL(c.repo)+"/branches/"+escapePath(name), c.repo.Protections[name]
	wire := branch{
		Name: name, Commit: c.commit(c.repo.CommitAt(forge.BranchPrefix + name)),
		Protected: rules != nil, Protection: summarize(rules), ProtectionURL: url + "/protection",
	}
	wire.Links.Self, wire.Links.HTML = url, c.RepoPage(c.repo)+"/tree/"+escapePath(name)
	return wire
}

func summarize(rules *forge.Protection) protectionSummary {
	summary := protectionSummary{Enabled: rules != nil}
	var required []forge.RequiredCheck
	if summary.Checks.EnforcementLevel = "off"; rules != nil && rules.Checks != nil {
		if required, summary.Checks.EnforcementLevel = rules.Checks.Checks, "non_admins"; rules.EnforceAdmins {
			summary.Checks.EnforcementLevel = "everyone"
		}
	}
	summary.Checks.Contexts = lists.Map(required, func(check forge.RequiredCheck) string { return check.Context })
	summary.Checks.Checks = lists.Map(required, func(check forge.RequiredCheck) summaryCheck {
		return summaryCheck{check.Context, plainjson.OrNull(check.AppID)}
	})
	return summary
}

func listBranches(c *call) error {
	refs := c.repo.StoredRefs(forge.BranchPrefix)
	if wanted := c.query.Get("protected"); wanted != "" {
		refs = lists.Where(refs, func(ref gitstore.Ref) bool {
			return c.shortBranch(ref).Protected == (wanted == "true" || wanted == "1")
		})
	}
	return list(c, refs, c.shortBranch)
}

func getBranch(c *call) error {
	name := strings.TrimPrefix(c.param("branch"), forge.BranchPrefix)
	if _, ok := c.repo.BranchHead(name); !ok {
		return c.repo.BranchNotFound(name)
	}
	return c.ok(c.branch(name))
}

func renameBranch(c *call) error {
	var body struct {
		NewName string `json:"new_name"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	if err := c.Forge.RenameBranch(c.Caller, c.repo, c.param("branch"), body.NewName); err != nil {
		return err
	}
	return c.created(c.branch(body.NewName))
}

// listTags puts the highest version first, so v1.10 comes before v1.9.
func listTags(c *call) error {
	refs := c.repo.StoredRefs(forge.TagPrefix)
	slices.SortStableFunc(refs, func(a, b gitstore.Ref) int { return strings.Compare(versionKey(b.Name), versionKey(a.Name)) })
	return list(c, refs, func(ref gitstore.Ref) tag {
		url, escaped := c.RepoURL(c.repo), escapePath(ref.Name)
		return tag{
			Name: strings.TrimPrefix(ref.Name, forge.TagPrefix), ZipballURL: url + "/zipball/" + escaped, TarballURL: url + "/tarball/" + escaped,
			Commit: c.commitLink(c.repo.Objects.Peel(ref.ID)), NodeID: forge.NodeID("REF", c.repo.ID, ref.Name),
		}
	})
}

var digitRuns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })

func versionKey(name string) string {
	return digitRuns().ReplaceAllStringFunc(name, func(digits string) string { return fmt.Sprintf("%020s", digits) })
}
