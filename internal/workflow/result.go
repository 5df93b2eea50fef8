package workflow

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/sandbox"
)

// The values of Result.Status.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	TimedOut  = "timed_out"
	Cancelled = "cancelled"
)

// The values of Result.Phase, in order.
const (
	PhaseLoad      = "load"      // reading the document
	PhasePlan      = "plan"      // choosing the gateway and the kind of sandbox
	PhasePreflight = "preflight" // signing in, and finding the providers
	PhasePrepare   = "prepare"   // checking out the source
	PhaseReconcile = "reconcile" // reading or setting the route
	PhaseExecute   = "execute"   // the sandbox, from creation to deletion
	PhaseComplete  = "complete"
)

// Result is the content of execution.json. It holds no error text, which could quote a secret.
type Result struct {
	Version int    `json:"version"`
	RunID   string `json:"runId"`
	Status  string `json:"status"`
	// Phase is the last one that was reached.
	Phase          string    `json:"phase"`
	StartedAt      time.Time `json:"startedAt"`
	FinishedAt     time.Time `json:"finishedAt"`
	DurationMillis int64     `json:"durationMillis"`
	SourceCommit   string    `json:"sourceCommit,omitempty"`
}

// RemoveResult removes a file if it holds a Result, and leaves any other alone.
func RemoveResult(file string) {
	var earlier Result
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &earlier) == nil && earlier.RunID != "" && earlier.Phase != "" {
		_ = os.Remove(file) // if it stays, creating the new one says so
	}
}

// record runs work, and writes how it went to file, if one is named. The file is claimed
// first, so that a run whose record cannot be kept never starts.
func record(ctx context.Context, file string, work func(*Result) error) (Result, error) {
	started := time.Now()
	result := Result{Version: Version, RunID: strings.ToLower(rand.Text()), Status: Failed, Phase: PhaseLoad, StartedAt: started.UTC()}
	var out *os.File
	if file != "" {
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if err != nil {
			return result, err
		}
		if out, err = os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return result, fmt.Errorf("create the result file: %w", err)
		}
	}
	err := work(&result)
	result.FinishedAt, result.DurationMillis = time.Now().UTC(), time.Since(started).Milliseconds()
	switch {
	case err == nil:
		result.Status, result.Phase = Succeeded, PhaseComplete
	case errors.Is(err, sandbox.ErrTimeout) || errors.Is(ctx.Err(), context.DeadlineExceeded):
		result.Status = TimedOut
	case ctx.Err() != nil:
		result.Status = Cancelled
	}
	if out != nil {
		err = errors.Join(err, json.NewEncoder(out).Encode(result), out.Close())
	}
	return result, err
}
