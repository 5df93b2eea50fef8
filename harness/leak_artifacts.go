package harness

import (
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/ledger"
)

const (
	// A file is searched in pieces that overlap by more than the longest spelling of a secret.
	artifactPiece   = 1 << 20
	artifactOverlap = 32 << 10
)

// artifact is a file or folder that will be published, and so must hold no secret.
type artifact struct {
	name, path string
	// seen is set once it has been searched, and leaks holds what was found.
	seen  bool
	leaks []string
}

type artifacts struct {
	mu  sync.Mutex
	all []*artifact
}

// Artifacts names files or folders that must hold no secret. They are searched now, if they exist,
// and again by the closing checks. One that exists at neither time fails the leak check.
func (r *Rig) Artifacts(paths ...string) { r.addArtifacts("", paths) }

func runArtifacts(_ context.Context, c call) error {
	if len(c.Args) == 0 {
		return errUsage
	}
	c.rig.addArtifacts(c.Dir, c.Args)
	return nil
}

func (r *Rig) addArtifacts(dir string, names []string) {
	r.artifacts.mu.Lock()
	defer r.artifacts.mu.Unlock()
	for _, name := range names {
		a := &artifact{name: filepath.ToSlash(name), path: name}
		if !filepath.IsAbs(name) {
			a.path = filepath.Join(dir, name)
		} else if relative, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(relative) {
			a.name = filepath.ToSlash(relative)
		}
		a.search(r.ledger.Secrets)
		r.artifacts.all = append(r.artifacts.all, a)
	}
}

func (r *Rig) leaksInArtifacts() []string {
	r.artifacts.mu.Lock()
	defer r.artifacts.mu.Unlock()
	var messages []string
	for _, a := range r.artifacts.all {
		if a.search(r.ledger.Secrets); !a.seen {
			messages = append(messages, fmt.Sprintf("the artifact %s does not exist, so it could not be searched", a.name))
		}
		messages = append(messages, a.leaks...)
	}
	slices.Sort(messages)
	return slices.Compact(messages)
}

func (a *artifact) search(secrets *ledger.Secrets) {
	if _, err := os.Stat(a.path); errors.Is(err, fs.ErrNotExist) {
		return
	}
	s := artifactSearch{secrets: secrets, visited: map[string]bool{}}
	s.walk(a.name, a.path)
	a.seen, a.leaks = true, append(a.leaks, s.messages...)
}

type artifactSearch struct {
	secrets  *ledger.Secrets
	visited  map[string]bool
	buffer   []byte
	messages []string
}

// walk follows links, as the tools that upload artifacts do.
func (s *artifactSearch) walk(name, file string) {
	s.text("the name of the artifact "+name, path.Base(name))
	resolved, err := filepath.EvalSymlinks(file)
	if errors.Is(err, fs.ErrNotExist) || s.visited[resolved] {
		return
	}
	var info fs.FileInfo
	if err == nil {
		s.visited[resolved] = true
		info, err = os.Stat(resolved)
	}
	switch {
	case err != nil:
	case info.IsDir():
		var entries []fs.DirEntry
		entries, err = os.ReadDir(resolved)
		for _, entry := range entries {
			s.walk(path.Join(name, entry.Name()), filepath.Join(resolved, entry.Name()))
		}
	case info.Mode().IsRegular():
		err = s.file(name, resolved, info.Size())
	}
	if err != nil {
		s.messages = append(s.messages, fmt.Sprintf("the artifact %s could not be searched: %v", name, err))
	}
}

func (s *artifactSearch) file(name, file string, size int64) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	switch strings.ToLower(path.Ext(name)) {
	case ".gz", ".tgz":
		unpacked, err := gzip.NewReader(f)
		if err != nil {
			return err
		}
		return s.stream(name, unpacked)
	case ".zip":
		return s.zip(name, f, size)
	}
	return s.stream(name, f)
}

func (s *artifactSearch) zip(name string, f io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(f, size)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		content, err := member.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(s.stream(name+"/"+member.Name, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *artifactSearch) stream(name string, r io.Reader) error {
	if s.buffer == nil {
		s.buffer = make([]byte, artifactPiece)
	}
	for kept := 0; ; kept = copy(s.buffer, s.buffer[artifactPiece-artifactOverlap:]) {
		n, err := io.ReadFull(r, s.buffer[kept:])
		s.text("the artifact "+name, string(s.buffer[:kept+n]))
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *artifactSearch) text(place, text string) {
	for _, sighting := range s.secrets.Find(text) {
		s.messages = append(s.messages, leakMessage(sighting, place))
	}
}
