package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

const (
	pullTarget = "pull_request_target"
	firstRunID = 10_000_000_000

	// noTriggers are the events that start no workflow.
	noTriggers = "commit_comment installation installation_repositories member ping pull_request_review_thread repository"
	// jobPermissions are the keys of a workflow's permissions.
	jobPermissions = "actions artifact-metadata attestations checks contents deployments discussions id-token issues models packages pages " +
		"pull-requests repository-projects security-events statuses"
)

// Job is a job of a GitHub Actions workflow.
type Job struct {
	// Selector picks the event that starts it, which can also be a pull_request_target.
	Selector
	// Permissions is the workflow's key of that name. If it is nil, the token can only read contents and packages.
	Permissions map[string]string
	// Workspace is the value of GITHUB_WORKSPACE.
	Workspace string
}

// StartJob writes a job's event and files, and returns the NAME=VALUE variables that a runner would set, and GITHUB_TOKEN.
func (d *Dispatcher) StartJob(job Job) (env []string, err error) {
	name, action, _ := strings.Cut(job.Event, ".")
	if slices.Contains(strings.Fields(noTriggers), name) {
		return nil, fmt.Errorf("the event %s starts no workflow", name)
	} else if name == pullTarget {
		job.Event = opOf("pull_request", action)
	}
	err = d.forge.Write(func() error {
		e, err := d.find(job.Selector, startsWorkflow)
		if err == nil {
			env, err = d.runnerEnv(job, name, e)
		}
		return err
	})
	return env, err
}

// startsWorkflow leaves out what a job's own token did, unless that was a dispatch.
func startsWorkflow(e event) bool {
	return e.only == nil && (e.Sender.Login != forge.ActionsBot || strings.HasSuffix(e.name, "_dispatch"))
}

func (d *Dispatcher) runnerEnv(job Job, name string, e event) ([]string, error) {
	if err := e.checkCurrent(); err != nil {
		return nil, err
	}
	// What runs a fork's code gets a token that only reads.
	onMerge := strings.HasPrefix(name, "pull_request") && name != pullTarget
	permissions, err := tokenPermissions(job.Permissions, onMerge && e.issue.Pull.HeadRepo != e.Repo)
	if err != nil {
		return nil, err
	}
	ref, sha, err := checkedOut(e, onMerge)
	if err != nil {
		return nil, err
	}
	v := viewOf(d.forge)
	v.forAction = true
	payload, err := v.payload(e, nil)
	if err != nil {
		return nil, err
	}
	d.runs++
	files, err := writeRunnerFiles(filepath.Join(d.config.Dir, "job-"+strconv.Itoa(d.runs)), payload)
	if err != nil {
		return nil, fmt.Errorf("write the job's files: %w", err)
	}
	var base, head string
	if strings.HasPrefix(e.op(), "pull_request.") {
		base, head = e.issue.Pull.BaseRef, e.issue.Pull.HeadRef
	}
	repo, token := e.Repo, d.forge.JobToken(e.Repo, permissions).Value
	id := func(n int64) string { return strconv.FormatInt(n, 10) }
	return append(files,
		"CI=true", "GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME="+name, "GITHUB_TOKEN="+token, "GH_TOKEN="+token,
		"GITHUB_REPOSITORY="+repo.FullName(), "GITHUB_REPOSITORY_ID="+id(repo.ID),
		"GITHUB_REPOSITORY_OWNER="+repo.Owner.Login, "GITHUB_REPOSITORY_OWNER_ID="+id(repo.Owner.ID),
		"GITHUB_ACTOR="+e.Sender.Login, "GITHUB_ACTOR_ID="+id(e.Sender.ID), "GITHUB_TRIGGERING_ACTOR="+e.Sender.Login,
		"GITHUB_SHA="+sha, "GITHUB_REF="+ref, "GITHUB_REF_NAME="+shortName(ref), "GITHUB_REF_TYPE="+refType(ref),
		"GITHUB_REF_PROTECTED="+strconv.FormatBool(repo.Protections[strings.TrimPrefix(ref, forge.BranchPrefix)] != nil),
		"GITHUB_BASE_REF="+base, "GITHUB_HEAD_REF="+head, "GITHUB_WORKSPACE="+job.Workspace,
		"GITHUB_WORKFLOW=Test", "GITHUB_WORKFLOW_REF="+repo.FullName()+"/.github/workflows/test.yml@"+ref, "GITHUB_WORKFLOW_SHA="+sha,
		"GITHUB_JOB=test", "GITHUB_ACTION=__run", "GITHUB_RETENTION_DAYS=90",
		"GITHUB_RUN_ID="+id(firstRunID+int64(d.runs)), "GITHUB_RUN_NUMBER="+strconv.Itoa(d.runs), "GITHUB_RUN_ATTEMPT=1",
		"RUNNER_NAME=forgerig", "RUNNER_ENVIRONMENT=github-hosted",
		"RUNNER_OS="+cmp.Or(map[string]string{"darwin": "macOS", "windows": "Windows"}[runtime.GOOS], "Linux"),
		"RUNNER_ARCH="+cmp.Or(map[string]string{"amd64": "X64", "386": "X86"}[runtime.GOARCH], strings.ToUpper(runtime.GOARCH)),
	), nil
}

func tokenPermissions(asked map[string]string, onlyRead bool) (forge.Permissions, error) {
	if asked == nil {
		return forge.Permissions{"contents": "read", "packages": "read"}, nil
	}
	granted, known := forge.Permissions{}, strings.Fields(jobPermissions)
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		level := asked[name]
		switch {
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("a workflow has no permission %q%s", name, suggest.Hint(name, known))
		case level == "none":
			continue
		case level != "read" && level != "write":
			return nil, fmt.Errorf("the permission %s must be read, write or none, not %q", name, level)
		case onlyRead:
			level = "read"
		}
		granted[strings.ReplaceAll(name, "-", "_")] = level
	}
	return granted, nil
}

// checkedOut returns GITHUB_REF and GITHUB_SHA.
func checkedOut(e event, onMerge bool) (ref, sha string, err error) {
	switch {
	case onMerge && e.issue.Pull.IsMerged():
		return forge.BranchPrefix + e.issue.Pull.BaseRef, e.issue.Pull.MergeCommit, nil
	case onMerge:
		if ref, sha = e.issue.Pull.MergeRef(); sha == "" {
			err = fmt.Errorf("#%d has a merge conflict, so %s starts no workflow; %s does", e.issue.Number, e.name, pullTarget)
		}
		return ref, sha, err
	case e.ref == "" || e.sha == gitstore.ZeroID:
		e.ref, e.sha = forge.BranchPrefix+e.Repo.DefaultBranch, ""
	}
	commit := e.Repo.CommitAt(cmp.Or(e.sha, e.ref))
	if commit == nil {
		return "", "", fmt.Errorf("%s has no commit at %s, so %s starts no workflow", e.Repo.FullName(), e.ref, e.op())
	}
	return e.ref, commit.ID, nil
}

func writeRunnerFiles(dir string, payload []byte) (env []string, err error) {
	for _, name := range []string{"RUNNER_TEMP", "RUNNER_TOOL_CACHE"} {
		path := filepath.Join(dir, strings.ToLower(name))
		env, err = append(env, name+"="+path), errors.Join(err, os.MkdirAll(path, 0o700))
	}
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"} {
		path := filepath.Join(dir, strings.ToLower(name))
		env, err = append(env, name+"="+path), errors.Join(err, os.WriteFile(path, nil, 0o600))
	}
	path := filepath.Join(dir, "event.json")
	return append(env, "GITHUB_EVENT_PATH="+path), errors.Join(err, os.WriteFile(path, payload, 0o600))
}
