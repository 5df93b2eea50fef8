package review

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/forgerig/forgerig/internal/launch"
	"github.com/forgerig/forgerig/internal/textfile"
)

// The artifacts, apart from those that the agent's run leaves.
const (
	inputFile    = "input.json"
	diffFile     = "pr.diff"
	hashFile     = "pr.diff.sha256"
	policyFile   = "review-policy.yaml"
	findingsFile = "findings.json"
	reviewFile   = "review.txt"
	summaryFile  = "summary.md"
)

const inputVersion = 1

// input is what the first half pins for the second.
type input struct {
	Version    int    `json:"version"`
	Repository string `json:"repository"`
	PR         int    `json:"pr"`
	Head       string `json:"head"`
	Base       string `json:"base"`
}

func (in input) check() error {
	switch {
	case in.Version > inputVersion:
		return fmt.Errorf("the version %d is newer than this program knows", in.Version)
	case in.PR < 1:
		return fmt.Errorf("%d is not the number of a pull request", in.PR)
	case !commitID().MatchString(in.Head) || !commitID().MatchString(in.Base):
		return fmt.Errorf("the head %q and the base %q are not both commit ids", in.Head, in.Base)
	}
	return nil
}

// folder holds a review's artifacts. The empty folder keeps none.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// claim refuses a folder in use, where an old review could pass for this one.
func (f folder) claim() error {
	if f == "" {
		return nil
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return fmt.Errorf("create the folder for the artifacts: %w", err)
	}
	entries, err := os.ReadDir(string(f))
	if len(entries) > 0 {
		return fmt.Errorf("the folder %s is not empty: each review needs a new one", f)
	}
	return err
}

func (f folder) write(name string, data []byte) error {
	if f == "" {
		return nil
	}
	return textfile.WriteAtomic(f.path(name), data, 0o600)
}

func (f folder) writeJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return f.write(name, append(data, '\n'))
}

func (f folder) save(in input, diff []byte) error {
	return errors.Join(f.write(diffFile, diff), f.write(hashFile, hashLine(diff)), f.writeJSON(inputFile, in))
}

// hashLine is in the form that sha256sum checks.
func hashLine(diff []byte) []byte { return fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(diff), diffFile) }

func (f folder) load() (in input, diff []byte, err error) {
	if _, err := os.Stat(f.path(launch.ResultFile)); err == nil {
		return in, nil, fmt.Errorf("the review in %s has run already: prepare another in a new folder", f)
	}
	text, err := textfile.Read(f.path(inputFile), 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return in, nil, fmt.Errorf("%s holds no prepared review: `forgerig review prepare` has not run, or skipped the pull request", f)
	}
	if err != nil {
		return in, nil, err
	}
	if err = json.Unmarshal(text, &in); err == nil {
		err = in.check()
	}
	if err != nil {
		return in, nil, fmt.Errorf("%s: %w", f.path(inputFile), err)
	}
	hash, err := textfile.Read(f.path(hashFile), 1<<20)
	if err != nil {
		return in, nil, err
	}
	if diff, err = os.ReadFile(f.path(diffFile)); err != nil {
		return in, nil, err
	}
	if !bytes.Equal(hash, hashLine(diff)) {
		return in, nil, fmt.Errorf("%s has changed since it was prepared", f.path(diffFile))
	}
	return in, diff, nil
}
