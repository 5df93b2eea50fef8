// Package gitstore holds the git objects of a repository and its forks. It knows nothing of refs.
//
// Objects are written and read in process, so a store costs no process and no disk work until
// something needs the installed git: a diff, a true merge or a transfer. Ids are 40 hex digits.
package gitstore

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// Kind is the type of an object.
type Kind = plumbing.ObjectType

// The kinds of object.
const (
	KindCommit = plumbing.CommitObject
	KindTree   = plumbing.TreeObject
	KindBlob   = plumbing.BlobObject
	KindTag    = plumbing.TagObject
)

const (
	// ZeroID stands for no object, as the old value of a new ref.
	ZeroID = "0000000000000000000000000000000000000000"
	// EmptyTree is the tree with no entries, which every store has.
	EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
)

// ErrNotFound means that the store has no such object of that kind, or a tree no such path.
var ErrNotFound = errors.New("not found")

// Store is an object database. It is safe for concurrent use.
// What its methods return is shared, and must not be changed.
type Store struct {
	disk disk

	mu      sync.RWMutex
	objects map[string]object // written in process
	pending []string          // of those, the ones that git cannot see yet

	commits     sync.Map // id to *Commit
	trees       sync.Map // id to []Entry
	generations sync.Map // commit id to int
	diffs       memo[*Diff]
	merges      memo[string]
	logs        memo[string]
}

type object struct {
	kind Kind
	data []byte
}

// New returns an empty store. When it first needs files, it makes a folder of its own inside
// parent, which the caller removes.
func New(parent string) *Store {
	s := &Store{objects: map[string]object{EmptyTree: {kind: KindTree}}, pending: []string{EmptyTree}}
	s.disk.parent = parent
	return s
}

// Close releases the file that the store may have open. The store can still be used.
func (s *Store) Close() {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()
	s.disk.reader.close()
}

// IsID reports whether text is a whole object id.
func IsID(text string) bool { return len(text) == len(ZeroID) && isHex(text) }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func (s *Store) write(kind Kind, data []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "%s %d\x00", kind, len(data))
	hash.Write(data)
	id := hex.EncodeToString(hash.Sum(nil))

	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.objects[id]; !known {
		s.objects[id] = object{kind, data}
		s.pending = append(s.pending, id)
	}
	return id
}

func (s *Store) inMemory(id string) (object, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found, ok := s.objects[id]
	return found, ok
}

func (s *Store) load(id string) (object, error) {
	if found, ok := s.inMemory(id); ok {
		return found, nil
	}
	found, _, err := s.disk.read(id, false)
	return found, err
}

func (s *Store) read(kind Kind, id string) ([]byte, error) {
	found, err := s.load(id)
	if err == nil && found.kind != kind {
		err = ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("read %s %q: %w", kind, id, err)
	}
	return found.data, nil
}

// Stat returns an object's kind and size.
func (s *Store) Stat(id string) (Kind, int64, error) {
	if found, ok := s.inMemory(id); ok {
		return found.kind, int64(len(found.data)), nil
	}
	found, size, err := s.disk.read(id, true)
	return found.kind, size, err
}

// Has reports whether the store has an object of this kind.
func (s *Store) Has(kind Kind, id string) bool {
	found, _, err := s.Stat(id)
	return err == nil && found == kind
}

// Expand returns the id of the one object that starts with prefix, of four hex digits or more.
func (s *Store) Expand(prefix string) (string, bool) {
	prefix = strings.ToLower(prefix)
	if len(prefix) < 4 || !isHex(prefix) {
		return "", false
	}
	if IsID(prefix) {
		_, _, err := s.Stat(prefix)
		return prefix, err == nil
	}
	matches := s.disk.withPrefix(prefix)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for id := range s.objects {
		if strings.HasPrefix(id, prefix) {
			matches[id] = true
		}
	}
	for id := range matches {
		return id, len(matches) == 1
	}
	return "", false
}

// WriteBlob stores a file's content, which the caller must not change afterwards.
func (s *Store) WriteBlob(data []byte) string { return s.write(KindBlob, data) }

// Blob returns a file's content.
func (s *Store) Blob(id string) ([]byte, error) { return s.read(KindBlob, id) }
