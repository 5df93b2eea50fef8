package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/forgerig/forgerig/ledger"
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
	messages []string
}

// walk follows links, as the tools that upload artifacts do.
func (s *artifactSearch) walk(name, file string) {
	for _, sighting := range s.secrets.Find(path.Base(name)) {
		s.messages = append(s.messages, leakMessage(sighting, "the name of the artifact "+name))
	}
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
	return s.secrets.SearchFile(f, size, func(member string, sighting ledger.Sighting) {
		s.messages = append(s.messages, leakMessage(sighting, "the artifact "+path.Join(name, member)))
	})
}
