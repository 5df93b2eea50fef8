// Package review reviews one labelled pull request with an agent that holds no credential.
package review

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/launch"
	"github.com/forgerig/forgerig/internal/textfile"
)

// The ways to publish.
const (
	// Staged lets the agent only read. The host checks its findings and posts one review.
	Staged = "staged"
	// Direct lets the agent post inline comments itself, up to a cap that the gateway enforces.
	Direct = "direct"
)

const (
	// DefaultLabel marks the pull requests to review.
	DefaultLabel = "ai-review"
	// DefaultGitHubProvider is the gateway's provider that holds the GitHub token.
	DefaultGitHubProvider = "github-review"
	// MaxDiff is the largest diff that is reviewed, in bytes.
	MaxDiff = 256 << 10
	// MaxComments is the most inline comments that one run posts.
	MaxComments = 3

	maxRateLimitWait = time.Minute
)

// Stages says which halves of a review to run.
type Stages struct{ Prepare, Run bool }

// Config is what a user chooses.
type Config struct {
	// Repo and PR may be left out when only the second half runs.
	Repo, PR string
	// Dir is the folder for the artifacts. When both halves run it may be empty, and none are kept.
	Dir string
	// Head, if set, is the only commit to review.
	Head       string
	Label      string
	AllowDraft bool
	Publish    string
	// Skill is a file of the repository's own instructions.
	Skill          string
	GitHubProvider string
	Launch         launch.Options
}

var commitID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{40}$`) })

// New checks the configuration and the environment, and claims the folder. It sends no request.
func New(stages Stages, config Config, getenv func(string) string) (*Review, error) {
	config.Label, config.Publish = cmp.Or(config.Label, DefaultLabel), cmp.Or(config.Publish, Staged)
	config.GitHubProvider, config.Head = cmp.Or(config.GitHubProvider, DefaultGitHubProvider), strings.ToLower(config.Head)
	r := &Review{config: config, stages: stages, getenv: getenv, dir: folder(config.Dir)}
	if err := r.readInput(); err != nil {
		return nil, err
	}
	if stages.Run {
		if err := r.planRun(); err != nil {
			return nil, err
		}
	}
	if err := r.connect(); err != nil {
		return nil, err
	}
	if stages.Prepare {
		return r, r.dir.claim()
	}
	return r, nil
}

func (r *Review) readInput() (err error) {
	c := r.config
	number, _ := strconv.Atoi(c.PR)
	switch {
	case c.PR != "" && number < 1:
		return fmt.Errorf("the pull request %q is not a number from 1 up", c.PR)
	case c.Dir == "" && r.stages.Prepare != r.stages.Run:
		return errors.New("name the folder for the artifacts with --dir or REVIEW_DIR")
	case c.Head != "" && !commitID().MatchString(c.Head):
		return fmt.Errorf("the head %q is not a whole commit id", c.Head)
	case !r.stages.Prepare:
		if r.input, r.diff, err = r.dir.load(); err != nil {
			return err
		}
		in := r.input
		if !strings.EqualFold(cmp.Or(c.Repo, in.Repository), in.Repository) || cmp.Or(number, in.PR) != in.PR || cmp.Or(c.Head, in.Head) != in.Head {
			return fmt.Errorf("%s was prepared for %s#%d at %s, which is not what was asked for", c.Dir, in.Repository, in.PR, in.Head)
		}
	case c.Repo == "":
		return errors.New("name the repository with --repo or REVIEW_REPOSITORY")
	case c.PR == "":
		return errors.New("name the pull request with --pr or REVIEW_PR")
	default:
		r.input = input{Version: inputVersion, Repository: c.Repo, PR: number, Head: c.Head}
	}
	r.repo, err = forge.ParseRepo(r.input.Repository)
	return err
}

func (r *Review) planRun() (err error) {
	if r.getenv("REVIEW_POLICY_TEMPLATE") != "" {
		return errors.New("REVIEW_POLICY_TEMPLATE is not supported, since the review's own policy is what enforces its limits: " +
			"unset it, or run your policy with `forgerig workflow apply`")
	}
	if err := launch.Choice("way to publish", r.config.Publish, Staged, Direct); err != nil {
		return err
	}
	if r.config.Skill != "" {
		skill, err := textfile.Read(r.config.Skill, 1<<20)
		if err != nil {
			return fmt.Errorf("read the skill: %w", err)
		}
		r.skill = string(skill)
	}
	r.plan, err = launch.NewPlan("review", r.config.Launch, r.getenv)
	return err
}

func (r *Review) connect() error {
	config, err := forge.ConfigFromEnv(r.getenv)
	if err != nil {
		return err
	}
	config.Repos, config.MaxWait = []forge.Repo{r.repo}, maxRateLimitWait
	config.Permissions = &github.InstallationPermissions{Contents: new("read"), PullRequests: new("write")}
	r.forge, err = forge.New(config)
	return err
}
