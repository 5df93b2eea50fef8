// Package evidence turns a baseline and a current report into a verdict, and the files that explain it.
// The same inputs give the same bytes.
package evidence

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/forgerig/forgerig/internal/evidence/page"
	"github.com/forgerig/forgerig/internal/evidence/render"
	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

// DefaultDir is the folder of the bundle, unless another is named.
const DefaultDir = "forgerig-evidence"

// Options says what to compare and what to write. An output whose path is empty is not written.
type Options struct {
	Baseline, Current string
	Policy            string

	JSON, Markdown, JUnit, HTML string
	// Locale is the language of the HTML page.
	Locale string
	// Dir takes the bundle.
	Dir string
	// StepSummary is appended to.
	StepSummary string
}

// Compare triages two reports and writes the outputs: all of them or, with an error, none.
func Compare(o Options) (*triage.Triage, error) {
	t, err := o.triage()
	if err != nil {
		return nil, err
	}
	out := outputs{inputs: []string{o.Baseline, o.Current}}
	out.add(o.JSON, func() ([]byte, error) { return report.JSON(t) })
	out.add(o.Markdown, func() ([]byte, error) { return render.Markdown(t), nil })
	out.add(o.JUnit, func() ([]byte, error) { return render.JUnit(t) })
	out.add(o.HTML, func() ([]byte, error) { return page.OfTriage(t, o.Locale) })
	if o.Dir != "" {
		if err := addBundle(&out, o.Dir, t); err != nil {
			return nil, err
		}
	}
	out.appendTo(o.StepSummary, render.StepSummary(t))
	return t, out.write()
}

func (o Options) triage() (*triage.Triage, error) {
	policy, err := triage.ParsePolicy(o.Policy)
	if err = errors.Join(err, page.CheckLocale(o.Locale)); err != nil {
		return nil, err
	}
	baseline, err := readWhole("baseline", o.Baseline)
	if err != nil {
		return nil, err
	}
	for _, c := range baseline.Results {
		if c.Ledger != nil {
			c.Ledger.Requests = nil // most of a report's memory, and only their summary is compared
		}
	}
	current, err := readWhole("current report", o.Current)
	if err != nil {
		return nil, err
	}
	if err := current.CheckStatuses(); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Current, err)
	}
	t, err := triage.Compare(baseline, current, policy)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Current, err)
	}
	return t, nil
}

func readWhole(role, path string) (*report.Report, error) {
	r, err := report.Read(path)
	if err != nil {
		return nil, fmt.Errorf("read the %s: %w", role, err)
	}
	if err := r.CheckWhole(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// RunFiles names the files that describe one run. Either may be empty.
type RunFiles struct {
	Report, HTML string
	// Inputs are the files that the run reads, which are never overwritten.
	Inputs []string
}

// Wanted reports whether any file is named.
func (f RunFiles) Wanted() bool { return f.Report != "" || f.HTML != "" }

// Reserve writes, before a run, that none of its scenarios has a result. A bad path then shows
// at once, and a run that is killed leaves no earlier report to be taken for its own.
func (f RunFiles) Reserve(pack string, shard *report.Shard, names []string) error {
	for _, path := range []*string{&f.Report, &f.HTML} {
		if info, err := os.Stat(*path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			*path = "" // a pipe or a device can be written only once
		}
	}
	cases := make([]report.Case, len(names))
	for i, name := range names {
		cases[i] = report.Case{Name: name, Status: report.Invalid, Message: "the run did not finish"}
	}
	r := report.New(pack, cases)
	r.Shard = shard
	return f.Write(r)
}

// Write writes the report of one run, and its page.
func (f RunFiles) Write(r *report.Report) error {
	out := outputs{inputs: f.Inputs}
	out.add(f.Report, func() ([]byte, error) { return report.JSON(r) })
	out.add(f.HTML, func() ([]byte, error) { return page.OfRun(r) })
	return out.write()
}

// manifest is manifest.json. Its fields are in the order of their JSON keys, which are sorted.
type manifest struct {
	Cases              int           `json:"case_count"`
	Files              []string      `json:"files"`
	Fixed              int           `json:"fixed_count"`
	NewFailures        int           `json:"new_failure_count"`
	PersistentFailures int           `json:"persistent_failure_count"`
	Policy             triage.Policy `json:"policy"`
	// SHA256 has the hash of each file but the manifest.
	SHA256  map[string]string `json:"sha256"`
	Success bool              `json:"success"`
	Summary string            `json:"summary"`
	Version int               `json:"version"`
}

func addBundle(out *outputs, dir string, t *triage.Triage) error {
	triageJSON, err := report.JSON(t)
	if err != nil {
		return err
	}
	files := map[string][]byte{"summary.txt": render.Summary(t), "triage.json": triageJSON, "triage.md": render.Markdown(t)}
	m := manifest{
		Cases: t.Cases, Fixed: t.Fixed, NewFailures: t.NewFailures, PersistentFailures: t.PersistentFailures,
		Policy: t.Policy, Success: t.Success, Summary: t.Summary, Version: triage.Version, SHA256: map[string]string{},
		Files: append([]string{"manifest.json"}, slices.Sorted(maps.Keys(files))...),
	}
	for name, data := range files {
		m.SHA256[name] = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	if files["manifest.json"], err = report.JSON(m); err != nil {
		return err
	}
	for _, name := range slices.Backward(m.Files) {
		path := filepath.Join(dir, name)
		// Nobody named these files, so a link among them must not lead the write out of the folder.
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("write %s: a link or a folder is in the way", path)
		}
		out.add(path, func() ([]byte, error) { return files[name], nil })
	}
	return nil
}
