// Package tempdir removes the folders in which other programs have worked.
package tempdir

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Remove removes a folder even if a program left read-only ones in it, as Go's module cache does.
func Remove(dir string) error {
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
