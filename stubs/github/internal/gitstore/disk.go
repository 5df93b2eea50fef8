package gitstore

import (
	"bufio"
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
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// disk is the bare repository that the installed git works in. It reads back what git wrote there:
// the packs of pushes and imports, and the loose objects of merges.
type disk struct {
	parent string

	mu      sync.Mutex
	dir     string // empty until git is first needed
	packs   []pack
	deltas  cache.Object
	shallow []string // commits whose parents an imported clone lacks
}

type pack struct {
	path  string
	index *idxfile.MemoryIndex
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
	d.packs = append(d.packs, pack{d.packPath(name) + ".pack", index})
	if d.deltas == nil {
		d.deltas = cache.NewObjectLRU(32 * cache.MiByte)
	}
	return index, nil
}

func (d *disk) isShallow(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.shallow, id)
}

func (d *disk) read(id string) (found object, err error) {
	err = d.open(id, func(kind Kind, size int64, content io.Reader) error {
		found = object{kind, make([]byte, size)}
		_, err := io.ReadFull(content, found.data)
		return err
	})
	return found, err
}

func (d *disk) stat(id string) (kind Kind, size int64, err error) {
	err = d.open(id, func(k Kind, n int64, _ io.Reader) error {
		kind, size = k, n
		return nil
	})
	return kind, size, err
}

type useObject func(kind Kind, size int64, content io.Reader) error

func (d *disk) open(id string, use useObject) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dir == "" || !IsID(id) {
		return ErrNotFound
	}
	for _, p := range d.packs {
		if offset, err := p.index.FindOffset(plumbing.NewHash(id)); err == nil {
			return p.open(offset, d.deltas, use)
		}
	}
	return openLoose(filepath.Join(d.dir, "objects", id[:2], id[2:]), use)
}

// packFile gives an os.File the methods that go-git's files have besides.
type packFile struct{ *os.File }

func (packFile) Lock() error   { return nil }
func (packFile) Unlock() error { return nil }

func (p pack) open(offset int64, deltas cache.Object, use useObject) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	found, err := packfile.NewPackfileWithCache(p.index, nil, packFile{file}, deltas, 0).GetByOffset(offset)
	if err != nil {
		return err
	}
	content, err := found.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	return use(found.Type(), found.Size(), content)
}

func openLoose(path string, use useObject) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	} else if err != nil {
		return err
	}
	defer file.Close()
	content, err := objfile.NewReader(bufio.NewReader(file))
	if err != nil {
		return err
	}
	defer content.Close()
	kind, size, err := content.Header()
	if err != nil {
		return err
	}
	return use(kind, size, content)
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
