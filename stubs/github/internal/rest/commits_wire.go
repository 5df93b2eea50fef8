package rest

import (
	"net/url"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// GitUser is an author, committer or tagger.
type GitUser struct {
	Name  string `json:"name"`
	Email string `json:"email"`
	Date  Time   `json:"date"`
}

// ObjectLink names a git object.
type ObjectLink struct {
	SHA     string `json:"sha"`
	Type    string `json:"type,omitempty"`
	URL     string `json:"url"`
	HTMLURL string `json:"html_url,omitempty"`
}

// Verification is what GitHub makes of a signature.
type Verification struct {
	Verified   bool    `json:"verified"`
	Reason     string  `json:"reason"`
	Signature  *string `json:"signature"`
	Payload    *string `json:"payload"`
	VerifiedAt Time    `json:"verified_at"`
}

// CommitData is what a git commit object holds.
type CommitData struct {
	URL          string       `json:"url"`
	Author       GitUser      `json:"author"`
	Committer    GitUser      `json:"committer"`
	Message      string       `json:"message"`
	Tree         ObjectLink   `json:"tree"`
	Verification Verification `json:"verification"`
}

// GitCommit is a commit as the git data operations show it.
type GitCommit struct {
	SHA     string `json:"sha"`
	NodeID  string `json:"node_id"`
	HTMLURL string `json:"html_url"`
	CommitData
	Parents []ObjectLink `json:"parents"`
}

// Commit is a commit with the accounts behind it. Author and Committer are null for an unknown address.
type Commit struct {
	SHA    string `json:"sha"`
	NodeID string `json:"node_id"`
	Commit struct {
		CommitData
		CommentCount int `json:"comment_count"`
	} `json:"commit"`
	URL         string       `json:"url"`
	HTMLURL     string       `json:"html_url"`
	CommentsURL string       `json:"comments_url"`
	Author      *User        `json:"author"`
	Committer   *User        `json:"committer"`
	Parents     []ObjectLink `json:"parents"`
}

// File is one file of a diff.
type File struct {
	SHA              string          `json:"sha"`
	Filename         string          `json:"filename"`
	Status           gitstore.Status `json:"status"`
	Additions        int             `json:"additions"`
	Deletions        int             `json:"deletions"`
	Changes          int             `json:"changes"`
	BlobURL          string          `json:"blob_url"`
	RawURL           string          `json:"raw_url"`
	ContentsURL      string          `json:"contents_url"`
	Patch            string          `json:"patch,omitempty"`
	PreviousFilename string          `json:"previous_filename,omitempty"`
}

func gitUser(s gitstore.Signature) GitUser { return GitUser{s.Name, s.Email, Time(s.When)} }

// escapePath escapes each part of a path or ref, and keeps the slashes.
func escapePath(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") }

func (v View) objectURL(repo *forge.Repo, kind gitstore.Kind, sha string) string {
	return v.RepoURL(repo) + "/git/" + kind.String() + "s/" + sha
}

func (v View) verification(commit *gitstore.Commit) Verification {
	if at := v.Forge.VerifiedAt(commit.ID); !at.IsZero() {
		return Verification{Verified: true, Reason: "valid", VerifiedAt: Time(at)}
	}
	if commit.Signed == "" {
		return Verification{Reason: "unsigned"}
	}
	unsigned := *commit
	unsigned.Signed = ""
	return Verification{Reason: "unknown_key", Signature: &commit.Signed, Payload: new(string(unsigned.Encode()))}
}

func (v View) commitData(repo *forge.Repo, commit *gitstore.Commit) CommitData {
	return CommitData{
		URL: v.objectURL(repo, gitstore.KindCommit, commit.ID), Author: gitUser(commit.Author), Committer: gitUser(commit.Committer),
		Message: strings.TrimRight(commit.Message, "\n"), Verification: v.verification(commit),
		Tree: ObjectLink{SHA: commit.Tree, URL: v.objectURL(repo, gitstore.KindTree, commit.Tree)},
	}
}

func (v View) parents(repo *forge.Repo, commit *gitstore.Commit, collection string) []ObjectLink {
	return lists.Map(commit.Parents, func(sha string) ObjectLink {
		return ObjectLink{SHA: sha, URL: v.RepoURL(repo) + collection + sha, HTMLURL: v.RepoPage(repo) + "/commit/" + sha}
	})
}

// GitCommit renders a commit as git data.
func (v View) GitCommit(repo *forge.Repo, commit *gitstore.Commit) GitCommit {
	return GitCommit{
		SHA: commit.ID, NodeID: forge.NodeID("C", repo.ID, commit.ID), HTMLURL: v.RepoPage(repo) + "/commit/" + commit.ID,
		CommitData: v.commitData(repo, commit), Parents: v.parents(repo, commit, "/git/commits/"),
	}
}

// Commit renders a commit, without its files.
func (v View) Commit(repo *forge.Repo, commit *gitstore.Commit) Commit {
	url := v.RepoURL(repo) + "/commits/" + commit.ID
	wire := Commit{
		SHA: commit.ID, NodeID: forge.NodeID("C", repo.ID, commit.ID), URL: url, HTMLURL: v.RepoPage(repo) + "/commit/" + commit.ID,
		CommentsURL: url + "/comments", Parents: v.parents(repo, commit, "/commits/"),
		Author: v.User(v.Forge.AccountByEmail(commit.Author.Email)), Committer: v.User(v.Forge.AccountByEmail(commit.Committer.Email)),
	}
	wire.Commit.CommitData, wire.Commit.CommentCount = v.commitData(repo, commit), len(repo.CommentsOn(commit.ID))
	return wire
}

func (c *call) commit(commit *gitstore.Commit) Commit { return c.Commit(c.repo, commit) }

// files renders a diff between two commits. A removed file links to where it last was.
func (v View) files(repo *forge.Repo, files []*gitstore.FileDiff, from, to string) []File {
	api, web := v.RepoURL(repo), v.RepoPage(repo)
	return lists.Map(files, func(file *gitstore.FileDiff) File {
		blob, commit, escaped := file.New.ID, to, url.PathEscape(file.Path())
		if file.Status == gitstore.Removed {
			blob, commit = file.Old.ID, from
		}
		wire := File{
			SHA: blob, Filename: file.Path(), Status: file.Status, Patch: forge.ShownPatch(file),
			Additions: file.Additions, Deletions: file.Deletions, Changes: file.Additions + file.Deletions,
			BlobURL: web + "/blob/" + commit + "/" + escaped, RawURL: web + "/raw/" + commit + "/" + escaped,
			ContentsURL: api + "/contents/" + escaped + "?ref=" + commit,
		}
		if file.Status == gitstore.Renamed {
			wire.PreviousFilename = file.Old.Path
		}
		return wire
	})
}
