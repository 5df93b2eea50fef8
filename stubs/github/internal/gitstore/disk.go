package gitstore

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
)

// disk is the bare repository that the installed git works in. It reads back what git wrote there:
// the packs of pushes and imports, and the loose objects of merges.
type disk struct {
	parent string

	mu      sync.Mutex
	dir     string // empty until git is first needed
	packs   []*pack
	reader  packReader
	shallow []string // commits whose parents an imported clone lacks
}

// create makes the bare repository if it is not there yet. The caller holds mu.
func (d *disk) create() error {
	if d.dir != "" {
		return nil
	}
	dir, err := os.MkdirTemp(d.parent, "git-")
	if err != nil {
		return err
	}
	// HEAD names a branch that never exists, so no tree's .gitattributes can change a diff.
	if err := cmp.Or(layOut(dir, "refs/heads/none"), os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o700)); err != nil {
		return err
	}
	d.dir, err = filepath.Abs(dir)
	return err
}

// layOut writes the least that git takes for a repository, apart from its objects.
func layOut(dir, head string) error {
	return cmp.Or(os.Mkdir(filepath.Join(dir, "refs"), 0o700), os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: "+head+"\n"), 0o600))
}

func (d *disk) packPath(name string) string {
	return filepath.Join(d.dir, "objects", "pack", "pack-"+name)
}

// adopt starts reading from a pack that git wrote, and returns its index.
func (d *disk) adopt(name string) (*idxfile.MemoryIndex, error) {
	data, err := os.ReadFile(d.packPath(name) + ".idx")
	if err != nil {
		return nil, err
	}
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(bytes.NewReader(data)).Decode(index); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.packs = append(d.packs, &pack{d.packPath(name) + ".pack", index})
	return index, nil
}

func (d *disk) isShallow(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.shallow, id)
}

// read returns an object. With headOnly it may leave out the data, to spare the work of unpacking it.
func (d *disk) read(id string, headOnly bool) (found object, size int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dir == "" || !IsID(id) {
		return found, 0, ErrNotFound
	}
	for _, p := range d.packs {
		offset, err := p.index.FindOffset(plumbing.NewHash(id))
		if err != nil {
			continue
		}
		if err = d.reader.use(p); err == nil && headOnly {
			found.kind, size, err = d.reader.stat(offset)
		} else if err == nil {
			found, err = d.reader.object(offset)
		}
		return found, size, err
	}
	found, err = readLoose(filepath.Join(d.dir, "objects", id[:2], id[2:]))
	return found, int64(len(found.data)), err
}

func readLoose(path string) (found object, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, ErrNotFound
	} else if err != nil {
		return found, err
	}
	content, err := objfile.NewReader(bytes.NewReader(data))
	if err != nil {
		return found, err
	}
	defer content.Close()
	if found.kind, _, err = content.Header(); err == nil {
		found.data, err = io.ReadAll(content)
	}
	return found, err
}

// withPrefix returns the packed objects whose ids start with prefix.
func (d *disk) withPrefix(prefix string) map[string]bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	matches := map[string]bool{}
	for _, p := range d.packs {
		if bucket := p.index.FanoutMapping[plumbing.NewHash(prefix[:2])[0]]; bucket >= 0 {
			for _, id := range splitIDs(p.index.Names[bucket]) {
				if strings.HasPrefix(id, prefix) {
					matches[id] = true
				}
			}
		}
	}
	return matches
}

func splitIDs(raw []byte) []string {
	var ids []string
	for hash := range slices.Chunk(raw, len(plumbing.ZeroHash)) {
		ids = append(ids, plumbing.Hash(hash).String())
	}
	return ids
}
