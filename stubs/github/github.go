// Package github is a stateful stub of GitHub: REST, GraphQL and git over HTTPS, in the layouts of
// both github.com and GitHub Enterprise Server.
package github

//go:generate go run ./internal/manual ../../docs/github.md

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/internal/textutil"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/hooks"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

// Stub is one GitHub. It is safe for concurrent use.
type Stub struct {
	config stubs.Config
	forge  *forge.Forge
	rest   *rest.Server
	hooks  *hooks.Dispatcher
}

var _ stubs.Service = (*Stub)(nil)

// New returns a stub that holds the world. The caller must Close it.
func New(config stubs.Config) (*Stub, error) {
	f, err := forge.New(config)
	if err != nil {
		return nil, err
	}
	server, err := rest.NewServer(f, config.World.Canned)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	dispatcher, err := hooks.New(f, config)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &Stub{config: config, forge: f, rest: server, hooks: dispatcher}, nil
}

// Close ends the stub's deliveries and git processes.
func (s *Stub) Close() error { return errors.Join(s.hooks.Close(), s.forge.Close()) }

// Serves implements stubs.Service.
func (s *Stub) Serves(host string) bool { return slices.Contains(rest.Hosts, host) }

// Token returns a user's personal access token.
func (s *Stub) Token(user string) (token string, err error) {
	err = s.forge.Read(func() error {
		account := s.forge.Account(user)
		if account == nil || account.Token == nil {
			return fmt.Errorf("unknown user %q%s", user, suggest.Hint(user, s.config.World.Users))
		}
		token = account.Token.Value
		return nil
	})
	return token, err
}

// Head returns the commit that a branch of the repository owner/name is at.
func (s *Stub) Head(repo, branch string) (sha string, err error) {
	err = s.forge.Read(func() error {
		found, err := s.repo(repo)
		if err != nil {
			return err
		}
		var ok bool
		if sha, ok = found.BranchHead(branch); !ok {
			return fmt.Errorf("%s has no branch %q", repo, branch)
		}
		return nil
	})
	return sha, err
}

// Push commits files on top of a branch, as a user's git push would, and returns the commit.
// A missing branch is made from the default one.
func (s *Stub) Push(user, repo, branch string, files []fixtures.File) (sha string, err error) {
	token, err := s.Token(user)
	if err != nil {
		return "", err
	}
	caller, err := s.forge.Authenticate("token " + token)
	if err != nil {
		return "", err
	}
	err = s.forge.Write(func() error {
		found, err := s.repo(repo)
		if err == nil {
			sha, err = s.forge.Push(caller, found, branch, "Update "+branch, files)
		}
		return err
	})
	return sha, err
}

func (s *Stub) repo(fullName string) (*forge.Repo, error) {
	if repo := s.forge.RepoNamed(fullName); repo != nil {
		return repo, nil
	}
	return nil, fmt.Errorf("unknown repository %q%s", fullName, suggest.Hint(fullName, s.forge.RepoNames()))
}

// Grants returns the permissions of each App, by the login that it has in the ledger.
func (s *Stub) Grants() map[string]map[string]string {
	grants := map[string]map[string]string{}
	for _, app := range s.config.World.Apps {
		grants[app.Slug+"[bot]"] = maps.Clone(app.Permissions)
	}
	return grants
}

// Env implements stubs.Service. If the world has an App, it waits for the App's key and writes it to a file.
func (s *Stub) Env() (env []string, err error) {
	env = []string{"GITHUB_API_URL=" + rest.DotCom.API, "GITHUB_GRAPHQL_URL=" + rest.DotCom.API + "/graphql", "GITHUB_SERVER_URL=" + rest.DotCom.Web}
	env = append(env, s.hooks.Env...)
	for i, user := range s.config.World.Users {
		token, err := s.Token(user)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			env = append(env, "GITHUB_TOKEN="+token, "GH_TOKEN="+token)
		}
		env = append(env, "FORGERIG_TOKEN_"+textutil.EnvName(user)+"="+token)
	}
	if len(s.forge.Apps) == 0 {
		return env, nil
	}
	appEnv, err := s.appEnv(s.forge.Apps[0])
	return append(env, appEnv...), err
}

func (s *Stub) appEnv(app *forge.App) ([]string, error) {
	key, err := app.Key.MarshalText()
	if err != nil {
		return nil, err
	}
	keyFile := filepath.Join(s.config.Dir, app.Slug+".private-key.pem")
	if err := os.WriteFile(keyFile, key, 0o600); err != nil {
		return nil, fmt.Errorf("write the key of the App %s: %w", app.Slug, err)
	}
	s.config.Secrets.Add(ledger.Secret{Name: "key:" + app.Slug, Value: strings.TrimSpace(string(key)), Service: ledger.GitHub})
	env := []string{"GITHUB_APP_ID=" + strconv.FormatInt(app.ID, 10), "GITHUB_APP_CLIENT_ID=" + app.ClientID, "GITHUB_APP_PRIVATE_KEY_FILE=" + keyFile}
	err = s.forge.Read(func() error {
		if installation := s.forge.InstallationOn(app, app.Owner); installation != nil {
			env = append(env, "GITHUB_APP_INSTALLATION_ID="+strconv.FormatInt(installation.ID, 10))
		}
		return nil
	})
	return env, err
}
