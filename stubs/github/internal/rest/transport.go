package rest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxFetchRequest = 32 << 20
	maxPush         = 2 << 30
)

// admitGit returns the repository and its refs, or the refusal in the words that git shows its user.
func (c *webCall) admitGit(push, testMerges bool) (repo *forge.Repo, view gitstore.View, err error) {
	if refusal, ok := errors.AsType[*forge.Error](c.authenticate()); ok {
		refusal.Message = "Invalid username or token. Password authentication is not supported for Git operations."
		return nil, view, refusal
	}
	err = c.Forge.Read(func() (err error) {
		if !push {
			repo, err = c.readable()
		} else if repo, err = c.Forge.Repo(c.Caller, c.owner, c.name); err == nil {
			err = c.Caller.RequirePush(repo)
		}
		if refusal, ok := errors.AsType[*forge.Error](err); ok {
			return c.gitRefusal(repo, refusal)
		}
		if view = (gitstore.View{Head: forge.BranchPrefix + repo.DefaultBranch}); testMerges {
			view.Refs = repo.Refs("")
		} else {
			view.Refs = repo.StoredRefs("")
		}
		return nil
	})
	return repo, view, err
}

// gitRefusal challenges an anonymous caller whatever the cause, since git sends its credential only then.
func (c *webCall) gitRefusal(repo *forge.Repo, refusal *forge.Error) error {
	switch {
	case c.Caller.Account == nil:
		return forge.Refuse(forge.KindUnauthorized, "requires-authentication", "Repository not found.").Because("git asks without a credential first, and then sends one if it has any")
	case repo == nil:
		refusal.Message = "Repository not found."
	case refusal.Rule == "repository-archived":
		refusal.Message = "This repository was archived so it is read-only."
	case repo.Private:
		refusal.Kind, refusal.Message = forge.KindForbidden, "Write access to repository not granted." // for reading too
	default:
		refusal.Kind, refusal.Message = forge.KindForbidden, "Permission to "+repo.FullName()+".git denied to "+c.Caller.Login()+"."
	}
	return refusal
}

// gitBody undoes the compression that git gives larger requests.
func (c *webCall) gitBody(limit int64) (body io.Reader, err error) {
	plain := c.r.Body
	if c.r.Header.Get("Content-Encoding") == "gzip" {
		if plain, err = gzip.NewReader(plain); err != nil {
			return nil, errBadGit(err)
		}
	}
	return http.MaxBytesReader(c.w, plain, limit), nil
}

func errBadGit(err error) error {
	return forge.Refuse(forge.KindBadRequest, "git-protocol", "Bad Request").Because("%v", err)
}

func (c *webCall) protocol() string { return c.r.Header.Get("Git-Protocol") }

func advertiseFetch(c *webCall) error {
	repo, view, err := c.admitGit(false, !gitstore.IsVersion2(c.protocol()))
	if err != nil {
		return err
	}
	return c.stream("application/x-git-upload-pack-advertisement", func() error {
		return repo.Objects.AdvertiseFetch(c.r.Context(), c.w, view, c.protocol())
	})
}

func serveFetch(c *webCall) error {
	body, err := c.gitBody(maxFetchRequest)
	if err != nil {
		return err
	}
	request, err := io.ReadAll(body)
	if err != nil {
		return errBadGit(err)
	}
	repo, view, err := c.admitGit(false, gitstore.Lists(request, forge.PullPrefix))
	if err != nil {
		return err
	}
	return c.stream("application/x-git-upload-pack-result", func() error {
		return repo.Objects.ServeFetch(c.r.Context(), c.w, bytes.NewReader(request), view, c.protocol())
	})
}

func advertisePush(c *webCall) error {
	_, view, err := c.admitGit(true, false)
	if err != nil {
		return err
	}
	view.Refs = lists.Where(view.Refs, func(ref gitstore.Ref) bool { return !strings.HasPrefix(ref.Name, forge.PullPrefix) })
	return c.send("application/x-git-receive-pack-advertisement", gitstore.AdvertisePush(view))
}

func servePush(c *webCall) error {
	repo, _, err := c.admitGit(true, false)
	if err != nil {
		return err
	}
	body, err := c.gitBody(maxPush)
	if err != nil {
		return err
	}
	push, err := gitstore.ReadPush(body)
	if err != nil {
		return errBadGit(err)
	}
	ids, err := repo.Objects.Unpack(push, body)
	if err != nil {
		return err
	}
	upload, err := forge.InspectUpload(repo.Objects, ids)
	if err != nil {
		return err
	}
	var refused *forge.Error
	err = c.Forge.Write(func() (err error) {
		refused, err = c.Forge.Receive(c.Caller, repo, push, upload)
		return err
	})
	if err != nil {
		return err
	}
	c.recordPush(push, refused)
	return c.send("application/x-git-receive-pack-result", push.Report())
}

// pushedRef is one command of a push, as the ledger shows it in place of the binary body.
type pushedRef struct {
	Ref    string `json:"ref"`
	Old    string `json:"old"`
	New    string `json:"new"`
	Result string `json:"result"`
}

// recordPush matters because git's protocol answers 200 even to a push that it refuses.
func (c *webCall) recordPush(push *gitstore.Push, refused *forge.Error) {
	entry := ledger.EntryOf(c.r.Context())
	entry.Body, _ = plainjson.Marshal(struct { // strings always encode
		Refs []pushedRef `json:"refs"`
	}{lists.Map(push.Commands, func(command *gitstore.Command) pushedRef {
		return pushedRef{command.Ref, command.Old, command.New, cmp.Or(command.Refusal, "ok")}
	})})
	if refused != nil {
		entry.Rule, entry.Hint = refused.Rule, strings.TrimSpace(refused.Message+" "+strings.Join(push.Messages, " "))
	}
}
