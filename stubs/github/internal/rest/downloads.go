package rest

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// download returns the address of a file or archive. For a private repository it carries a token that expires.
func (v View) download(root string, repo *forge.Repo, path string) string {
	address := root + "/" + repo.FullName() + path
	if repo.Private {
		address += "?token=" + v.Forge.DownloadToken(repo)
	}
	return address
}

func redirectToArchive(format string) handler {
	return func(c *call) error {
		ref := cmp.Or(c.param("ref"), c.repo.DefaultBranch)
		if _, isBranch := c.repo.BranchHead(ref); isBranch {
			ref = forge.BranchPrefix + ref
		}
		return c.redirect(http.StatusFound, c.download(c.Site.Codeload, c.repo, "/legacy."+format+"/"+escapePath(ref)))
	}
}

func (c *webCall) redirect(location string) error {
	c.w.Header().Set("Location", location)
	c.w.WriteHeader(http.StatusFound)
	return nil
}

// onPublic serves a page of the web site, which heeds no token.
func (c *webCall) onPublic(serve func(*forge.Repo) error) error {
	return c.Forge.Read(func() error {
		if repo := c.Forge.RepoNamed(c.owner + "/" + c.name); repo != nil && repo.Private {
			return forge.Refuse(forge.KindNotFound, "private-repository", "Not Found").
				Because("%s is private, and GitHub's web site takes no token; ask the API, with a media type in Accept", repo.FullName())
		}
		repo, err := c.readable()
		if err != nil {
			return err
		}
		return serve(repo)
	})
}

// onDownload finds the repository for a credential, or for the token in a download address.
// These hosts answer 404 to whatever they refuse.
func (c *webCall) onDownload(find func(*forge.Repo) error) error {
	err := cmp.Or(c.authenticate(), c.Forge.Read(func() (err error) {
		repo := c.Forge.RepoNamed(c.owner + "/" + c.name)
		if token := c.r.URL.Query().Get("token"); token == "" {
			repo, err = c.readable()
		} else {
			err = c.Forge.CheckDownloadToken(repo, token)
		}
		if err != nil {
			return err
		}
		return find(repo)
	}))
	if refusal, ok := errors.AsType[*forge.Error](err); ok {
		refusal.Kind, refusal.Message = forge.KindNotFound, "404: Not Found"
	}
	return err
}

func isPatchHost(r *http.Request) bool { return strings.HasPrefix(r.Host, HostPatch) }

func downloadPull(c *webCall) error {
	return c.onPublic(func(repo *forge.Repo) error {
		number, _ := strconv.Atoi(c.parts[0]) // too many digits name no pull request
		pull, err := repo.Pull(number)
		if err != nil {
			return err
		}
		if !c.Site.Enterprise && !isPatchHost(c.r) {
			return c.redirect("https://" + HostPatch + "/raw" + c.r.URL.EscapedPath())
		}
		diff, err := pull.Diff()
		if err != nil {
			return err
		}
		return c.sendChange(repo, diff, pull.Commits)
	})
}

func downloadCommit(c *webCall) error {
	return c.onPublic(func(repo *forge.Repo) error {
		commit := repo.CommitAt(c.parts[0])
		if commit == nil {
			return forge.NotFound("%s has no commit %q", repo.FullName(), c.parts[0])
		}
		diff, err := repo.Objects.Diff(commit.FirstParent(), commit.ID)
		if err != nil {
			return err
		}
		return c.sendChange(repo, diff, []*gitstore.Commit{commit})
	})
}

func downloadComparison(c *webCall) error {
	return c.onPublic(func(repo *forge.Repo) error {
		result, err := c.compareRefs(repo, c.parts[0])
		if err != nil {
			return err
		}
		return c.sendChange(repo, result.diff, result.Ahead)
	})
}

func (c *webCall) sendChange(repo *forge.Repo, diff *gitstore.Diff, commits []*gitstore.Commit) error {
	text, err := changeText(repo, c.parts[1], diff, commits)
	if err != nil {
		return err
	}
	return c.send(textType, []byte(text))
}

func redirectToRaw(c *webCall) error {
	return c.onPublic(func(repo *forge.Repo) error {
		return c.redirect(c.download(c.Site.Raw, repo, "/"+escapePath(c.parts[0])))
	})
}

func redirectToCodeload(c *webCall) error {
	return c.onDownload(func(repo *forge.Repo) error {
		return c.redirect(c.download(c.Site.Codeload, repo, "/"+c.parts[1]+"/"+escapePath(c.parts[0])))
	})
}

// downloadFile tries each slash as the end of the ref, since a branch's name can have slashes too.
func downloadFile(c *webCall) error {
	var data []byte
	err := c.onDownload(func(repo *forge.Repo) (err error) {
		segments := strings.Split(c.parts[0], "/")
		for i := 1; i < len(segments); i++ {
			if commit := repo.CommitAt(path.Join(segments[:i]...)); commit != nil {
				entry, _ := repo.Objects.Lookup(commit.Tree, path.Join(segments[i:]...)) // a missing path names no blob
				if data, err = repo.Objects.Blob(entry.ID); !errors.Is(err, gitstore.ErrNotFound) {
					return err
				}
			}
		}
		return forge.NotFound("%s has no file at REF/PATH %q", repo.FullName(), c.parts[0])
	})
	if err != nil {
		return err
	}
	contentType := http.DetectContentType(data)
	if strings.HasPrefix(contentType, "text/") {
		contentType = textType
	}
	return c.send(contentType, data)
}

// downloadArchive names the top folder OWNER-REPO-SHA for the API's archives, and REPO-REF for the web site's.
func downloadArchive(c *webCall) error {
	var objects *gitstore.Store
	var sha, folder string
	legacy, format, ref := c.parts[0] != "", c.parts[1], c.parts[2]
	err := c.onDownload(func(repo *forge.Repo) error {
		var ok bool
		if sha, ok = repo.ResolveCommit(ref); !ok {
			return forge.NotFound("%s has no commit %q", repo.FullName(), ref)
		}
		if objects, folder = repo.Objects, repo.Name+"-"+archiveSuffix(ref); legacy {
			folder = repo.Owner.Login + "-" + repo.Name + "-" + sha[:7]
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": folder + "." + format}))
	return c.stream(map[string]string{"zip": "application/zip", "tar.gz": "application/x-gzip"}[format], func() error {
		return objects.Archive(c.r.Context(), c.w, sha, format, folder)
	})
}

// archiveSuffix drops the v of a version, as GitHub does.
func archiveSuffix(ref string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(ref, forge.BranchPrefix), forge.TagPrefix)
	if len(name) > 1 && name[0] == 'v' && name[1] >= '0' && name[1] <= '9' {
		name = name[1:]
	}
	return strings.ReplaceAll(name, "/", "-")
}
