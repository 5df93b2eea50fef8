// Package records is the forge server's journal of writes: one JSON object a line, only ever appended to.
package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

const (
	// Version is that of the format.
	Version = 1
	// lockWait lets a server that is ending give the file up.
	lockWait = 2 * time.Second
)

// Stage is how far a write has come.
type Stage string

// The stages. A write is Begun before the forge hears of it, and then reaches one of the others.
const (
	Begun   Stage = "begun"
	Done    Stage = "done"
	Refused Stage = "refused" // nothing was written, and the request id is free again
	InDoubt Stage = "in_doubt"
)

// Key names a write. Each caller has request ids of its own.
type Key struct {
	Caller    string `json:"caller"`
	RequestID string `json:"request_id"`
}

// Record is one line. A later one with the same key replaces it.
type Record struct {
	V     int       `json:"v"`
	Time  time.Time `json:"time"`
	Stage Stage     `json:"stage"`
	Key
	Owner string `json:"owner"`
	Tool  string `json:"tool"`
	Repo  string `json:"repo"`
	// Digest covers the caller, the tool and its arguments.
	Digest string            `json:"digest"`
	Began  time.Time         `json:"began"`
	Result *provider.Written `json:"result,omitempty"`
}

func (r *Record) check() error {
	switch {
	case r.V > Version:
		return fmt.Errorf("the record has version %d, and this forgerig reads version %d", r.V, Version)
	case r.V != Version || r.Caller == "" || r.RequestID == "" || r.Digest == "":
		return errors.New("this is not a record of the forge server")
	case r.Stage != Begun && r.Stage != Done && r.Stage != Refused && r.Stage != InDoubt:
		return fmt.Errorf("the record has the unknown stage %q", r.Stage)
	case r.Stage == Done && (r.Result == nil || r.Result.Host == "" || r.Result.Repo == "" || r.Result.Number < 1):
		return errors.New("the record does not say where the write is: it needs a host, a repository and a number")
	}
	return nil
}

// Journal is an open file of records, which no other server can use meanwhile. It is safe for concurrent use.
type Journal struct {
	mu     sync.Mutex
	file   *lockedfile.File
	size   int64 // up to the end of the last whole record
	latest map[Key]Record
}

// Open reads the file, creating it if need be, and drops a last record that a crash cut short.
func Open(path string) (*Journal, error) {
	file, err := lock(path)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, latest: map[Key]Record{}}
	if err := j.load(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// A new file lasts only once its folder is on disk too. Not every system can sync a folder.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return j, nil
}

func lock(path string) (*lockedfile.File, error) {
	type opened struct {
		file *lockedfile.File
		err  error
	}
	result, late := make(chan opened), make(chan struct{})
	go func() {
		file, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		select {
		case result <- opened{file, err}:
		case <-late:
			if err == nil {
				_ = file.Close() // nothing was written
			}
		}
	}()
	select {
	case r := <-result:
		return r.file, r.err
	case <-time.After(lockWait):
		close(late)
		return nil, fmt.Errorf("%s is in use by another forge server", path)
	}
}

func (j *Journal) load(path string) error {
	data, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	all, whole, err := parse(data)
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	for _, r := range all {
		j.remember(r)
	}
	j.size = int64(whole)
	if whole > 0 && data[whole-1] != '\n' {
		return j.write([]byte("\n"))
	}
	return j.file.Truncate(j.size)
}

// parse returns the records, and the length of data without a torn last line.
func parse(data []byte) (all []Record, whole int, err error) {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(text) > 0 {
			var r Record
			if whole+len(line) == len(data) && isTorn(line) {
				break
			}
			// A record of another version may not decode; its number is then the better message.
			if err := json.Unmarshal(text, &r); err != nil && r.V <= Version {
				return nil, 0, fmt.Errorf("%d: this is not a record of the forge server: %w", number, err)
			}
			if err := r.check(); err != nil {
				return nil, 0, fmt.Errorf("%d: %w", number, err)
			}
			all = append(all, r)
		}
		whole += len(line)
	}
	return all, whole, nil
}

// isTorn reports whether a line is a record cut short, or one with the zeros of blocks that never reached the disk.
// Any other text is somebody's data, and must not be dropped.
func isTorn(line []byte) bool {
	const start = `{"v":`
	head, _, hasZeros := bytes.Cut(line, []byte{0})
	return !json.Valid(line) && (hasZeros || !bytes.HasSuffix(line, []byte("\n"))) &&
		(bytes.HasPrefix(head, []byte(start)) || bytes.HasPrefix([]byte(start), head))
}

func (j *Journal) remember(r Record) {
	if r.Stage == Refused {
		delete(j.latest, r.Key)
	} else {
		j.latest[r.Key] = r
	}
}

// Find returns the latest record of a write that has happened, or may have.
func (j *Journal) Find(key Key) (Record, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	r, found := j.latest[key]
	return r, found
}

// Append sets the record's version and time, and returns once it is on disk.
func (j *Journal) Append(r Record) error {
	r.V, r.Time = Version, time.Now().UTC()
	line, err := json.Marshal(r)
	if err = errors.Join(err, r.check()); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.write(append(line, '\n')); err != nil {
		return err
	}
	j.remember(r)
	return nil
}

func (j *Journal) write(line []byte) error {
	// A write that failed, on a full disk say, may have left part of a line.
	if err := j.file.Truncate(j.size); err != nil {
		return err
	}
	_, err := j.file.WriteAt(line, j.size)
	if err = errors.Join(err, j.file.Sync()); err == nil {
		j.size += int64(len(line))
	}
	return err
}

// Close gives the file up.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.file.Close()
}
