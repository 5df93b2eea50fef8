package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/forgerig/forgerig/internal/textfile"
)

// outputs is a set of files that are written together, or not at all.
type outputs struct {
	// inputs are the files that must not be overwritten.
	inputs []string
	files  []textfile.File
	err    error
}

func (o *outputs) add(path string, content func() ([]byte, error)) {
	if path == "" || o.err != nil {
		return
	}
	file := textfile.File{Path: path, Perm: 0o644}
	if file.Data, o.err = content(); o.err == nil {
		o.err = o.admit(file)
	}
}

func (o *outputs) appendTo(path string, data []byte) {
	if path != "" && o.err == nil {
		o.err = o.admit(textfile.File{Path: path, Data: data, Perm: 0o644, Append: true})
	}
}

func (o *outputs) admit(file textfile.File) error {
	if info, err := os.Stat(file.Path); err == nil && info.IsDir() {
		return fmt.Errorf("write %s: it is a folder", file.Path)
	}
	for _, input := range o.inputs {
		if samePath(input, file.Path) {
			return fmt.Errorf("write %s: it is one of the inputs", file.Path)
		}
	}
	for _, other := range o.files {
		switch {
		case within(file.Path, other.Path) || within(other.Path, file.Path):
			return fmt.Errorf("write %s and %s: one is the folder of the other", other.Path, file.Path)
		case !samePath(other.Path, file.Path):
		case bytes.Equal(other.Data, file.Data):
			return nil
		default:
			return fmt.Errorf("write %s: two different outputs name this file", file.Path)
		}
	}
	o.files = append(o.files, file)
	return nil
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func samePath(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	return absolute(a) == absolute(b)
}

func within(path, dir string) bool {
	rel, err := filepath.Rel(absolute(dir), absolute(path))
	return err == nil && rel != "." && filepath.IsLocal(rel)
}

// write makes the folders that the files need, and takes them away again if it fails.
func (o *outputs) write() error {
	var made []string
	for _, file := range o.files {
		if o.err == nil {
			made = append(made, missingDirs(filepath.Dir(file.Path))...)
			o.err = os.MkdirAll(filepath.Dir(file.Path), 0o755)
		}
	}
	if o.err == nil {
		o.err = textfile.WriteAll(o.files...)
	}
	if o.err != nil {
		for _, dir := range slices.Backward(made) {
			_ = os.Remove(dir) // it is empty, or was never made
		}
	}
	return o.err
}

// missingDirs returns dir and those of its parents that do not exist, outermost first.
func missingDirs(dir string) []string {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return nil
	}
	return append(missingDirs(filepath.Dir(dir)), dir)
}
