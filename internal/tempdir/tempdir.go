// Package tempdir makes and removes the folders in which other programs work.
package tempdir

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

const prefix = "forgerig-"

var (
	sweeping sync.Once
	// claims maps each folder from New to the lock that shows it to be in use.
	claims sync.Map
)

// New makes a temporary folder, for Remove to remove. If this process is killed first, the next
// one that calls New does so. The folder starts with a hidden file in it.
func New() (string, error) {
	sweeping.Do(sweep)
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", err
	}
	if lock := claim(dir); lock != nil {
		claims.Store(dir, lock)
	}
	return dir, nil
}

// Remove removes a folder even if a program left read-only ones in it, as Go's module cache does.
func Remove(dir string) error {
	if lock, claimed := claims.LoadAndDelete(dir); claimed {
		defer lock.(io.Closer).Close()
	}
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the RemoveAll below reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(dir)
}
