package gitstore

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// Mode is the mode of a tree entry, in six octal digits.
type Mode string

// The modes that git knows.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeSymlink    Mode = "120000"
	ModeDir        Mode = "040000"
	ModeSubmodule  Mode = "160000"
)

// Errors of Edit.
var (
	ErrBadPath = errors.New("path contains a malformed path component")
	ErrNotDir  = errors.New("a file stands where the path needs a folder")
)

// Entry is a file, folder, link or submodule.
type Entry struct {
	// Path is relative to the tree that was asked for.
	Path string
	Mode Mode
	ID   string
}

// ModeOf returns the mode under which git stores a file.
func ModeOf(mode fs.FileMode) Mode {
	switch {
	case mode&fs.ModeSymlink != 0:
		return ModeSymlink
	case mode&0o100 != 0:
		return ModeExecutable
	}
	return ModeFile
}

// Kind returns the kind of object that an entry of this mode names.
func (m Mode) Kind() Kind {
	switch m {
	case ModeDir:
		return KindTree
	case ModeSubmodule:
		return KindCommit
	}
	return KindBlob
}

// Tree returns a tree's entries, in git's order.
func (s *Store) Tree(id string) ([]Entry, error) {
	if cached, ok := s.trees.Load(id); ok {
		return cached.([]Entry), nil
	}
	data, err := s.read(KindTree, id)
	if err != nil {
		return nil, err
	}
	const idSize = len(ZeroID) / 2
	var entries []Entry
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("read tree %q: it is cut short", id)
		}
		mode, name, _ := strings.Cut(string(head), " ")
		if len(mode) < len(ModeDir) {
			mode = "0" + mode
		}
		entries = append(entries, Entry{name, Mode(mode), hex.EncodeToString(rest[:idSize])})
		data = rest[idSize:]
	}
	s.trees.Store(id, entries)
	return entries, nil
}

// Lookup returns what a tree holds at a path. The empty path is the tree itself.
func (s *Store) Lookup(tree, path string) (Entry, error) {
	found := Entry{Mode: ModeDir, ID: tree}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if found.Mode != ModeDir {
			return Entry{}, ErrNotFound
		}
		entries, err := s.Tree(found.ID)
		if err != nil {
			return Entry{}, err
		}
		i := slices.IndexFunc(entries, func(e Entry) bool { return e.Path == name })
		if i < 0 {
			return Entry{}, ErrNotFound
		}
		found = entries[i]
	}
	found.Path = path
	return found, nil
}

// Walk visits everything below a tree, each folder before what it holds. Visit can return
// fs.SkipDir to pass over a folder; any other error ends the walk and is returned.
func (s *Store) Walk(tree string, visit func(Entry) error) error {
	entries, err := s.Tree(tree)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := visit(entry)
		if err == nil && entry.Mode == ModeDir {
			err = s.Walk(entry.ID, func(inner Entry) error {
				inner.Path = entry.Path + "/" + inner.Path
				return visit(inner)
			})
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// ValidPath reports whether git can check out a path.
func ValidPath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.ContainsRune(name, 0) {
			return false
		}
	}
	return true
}

// Edit stores a copy of a tree with changes made, and returns its id. A change with no ID removes
// its path, which must exist, and any folder that this leaves empty.
func (s *Store) Edit(tree string, changes []Entry) (string, error) {
	for _, change := range changes {
		if !ValidPath(change.Path) {
			return "", fmt.Errorf("%q: %w", change.Path, ErrBadPath)
		}
	}
	return s.edit(tree, "", changes)
}

func (s *Store) edit(tree, prefix string, changes []Entry) (string, error) {
	entries, err := s.Tree(tree)
	if err != nil {
		return "", err
	}
	byName := make(map[string]Entry, len(entries))
	for _, entry := range entries {
		byName[entry.Path] = entry
	}
	below := map[string][]Entry{}
	for _, change := range changes {
		name, _, nested := strings.Cut(change.Path[len(prefix):], "/")
		_, exists := byName[name]
		switch {
		case nested:
			below[name] = append(below[name], change)
		case change.ID != "":
			byName[name] = Entry{name, change.Mode, change.ID}
		case !exists:
			return "", fmt.Errorf("remove %q: %w", change.Path, ErrNotFound)
		default:
			delete(byName, name)
		}
	}
	for name, inner := range below {
		folder, exists := byName[name]
		if !exists {
			folder = Entry{name, ModeDir, EmptyTree}
		}
		if folder.Mode != ModeDir {
			return "", fmt.Errorf("%q: %w", prefix+name, ErrNotDir)
		}
		if folder.ID, err = s.edit(folder.ID, prefix+name+"/", inner); err != nil {
			return "", err
		}
		byName[name] = folder
		if folder.ID == EmptyTree {
			delete(byName, name)
		}
	}
	return s.writeTree(slices.Collect(maps.Values(byName)))
}

func (s *Store) writeTree(entries []Entry) (string, error) {
	sortKey := func(e Entry) string {
		if e.Mode == ModeDir {
			return e.Path + "/"
		}
		return e.Path
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(sortKey(a), sortKey(b)) })
	var data []byte
	for _, entry := range entries {
		var err error
		data = fmt.Appendf(data, "%s %s\x00", strings.TrimPrefix(string(entry.Mode), "0"), entry.Path)
		if data, err = hex.AppendDecode(data, []byte(entry.ID)); err != nil {
			return "", fmt.Errorf("write %q: %w", entry.Path, err)
		}
	}
	return s.write(KindTree, data), nil
}
