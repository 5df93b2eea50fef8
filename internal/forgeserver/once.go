package forgeserver

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
	"github.com/forgerig/forgerig/internal/forgeserver/records"
)

// keyLength is how much of a write's digest its stamp carries.
const keyLength = 24

type writeFunc func(context.Context, provider.Write) (*provider.Written, error)

// writeOnce stamps a write and makes it, unless the records show that it has been made.
func (c *call) writeOnce(ctx context.Context, args writeArguments, do writeFunc) (*provider.Written, error) {
	id, err := args.ID()
	if err != nil {
		return nil, err
	}
	// The digest is stored, so a new argument must be omitted when empty, or every earlier write would seem another.
	sum := sha256.Sum256([]byte(asJSON([]any{c.caller.Name, c.tool, args})))
	record := records.Record{
		Key:   records.Key{Caller: c.caller.Name, RequestID: id},
		Owner: c.caller.Owner, Tool: c.tool, Repo: c.repo, Digest: hex.EncodeToString(sum[:]), Began: time.Now().UTC(),
	}
	w := provider.Write{Stamp: provider.Stamp{Agent: c.caller.Name, Owner: c.caller.Owner, Key: record.Digest[:keyLength]}}
	if err := args.Prepare(w.Stamp); err != nil {
		return nil, err
	}

	release, err := c.server.takeTurn(ctx, record.Key)
	if err != nil {
		return nil, err
	}
	defer release()
	switch earlier, found := c.server.journal.Find(record.Key); {
	case !found:
	case earlier.Digest != record.Digest:
		return nil, provider.Errorf(provider.AlreadyExists,
			"request_id %q belongs to an earlier call of %s with other arguments: give each write its own", id, earlier.Tool)
	case earlier.Stage == records.Done:
		result := *earlier.Result
		result.Replayed = true
		return &result, nil
	case earlier.Stage == records.Begun:
		// Its server was killed, and so ran at the latest when this one started; or the end could not be recorded.
		record.Began, w.Abandoned = earlier.Began, latest(c.server.started, earlier.Time)
	default:
		record.Began, w.Abandoned = earlier.Began, earlier.Time
	}
	w.Began = record.Began
	return c.server.attempt(ctx, record, w, do)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// attempt records a write before the forge hears of it, so that after a crash it is looked for and not repeated.
func (s *Server) attempt(ctx context.Context, record records.Record, w provider.Write, do writeFunc) (*provider.Written, error) {
	record.Stage = records.Begun
	if err := s.journal.Append(record); err != nil {
		return nil, provider.Errorf(provider.Internal, "nothing was sent, because it could not be recorded: %v", err)
	}
	// A caller that hangs up must not leave the write half known.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	result, err := do(ctx, w)
	switch {
	case err == nil:
		record.Stage, record.Result = records.Done, result
	case provider.AsError(err).MayHaveHappened:
		record.Stage = records.InDoubt
	case w.Resumed():
		// The caller must not take this refusal for proof that nothing was written, and write anew.
		refusal := *provider.AsError(err)
		refusal.Message += "; an earlier attempt may have happened, so look for it before using another request_id"
		record.Stage, err = records.InDoubt, &refusal
	default:
		record.Stage = records.Refused
	}
	if recordErr := s.journal.Append(record); recordErr != nil && err == nil {
		return nil, provider.Errorf(provider.Internal, "the write is at %s, but it could not be recorded: %v", result.URL, recordErr)
	} else if recordErr != nil {
		s.log.Error("a failed write could not be recorded", "error", recordErr)
	}
	return result, err
}

// takeTurn lets one call at a time work on a request id.
func (s *Server) takeTurn(ctx context.Context, key records.Key) (release func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, busy := s.running.LoadOrStore(key, mine)
		if !busy {
			return func() { s.running.Delete(key); close(mine) }, nil
		}
		s.log.Info("waiting for an earlier call", "caller", key.Caller, "request_id", key.RequestID)
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, provider.InDoubt(provider.Errorf(provider.Unavailable, "an earlier call with this request_id is still running"))
		}
	}
}
