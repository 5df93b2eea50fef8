package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Payload is a file or folder that the command finds in place.
type Payload struct {
	// Destination is a path below Root. A folder may also be Root itself.
	Destination string
	// Source is a file or folder on the host. If it is empty, Content is the file.
	Source  string
	Content []byte
	// Mode applies to Content, and is 0644 if zero.
	Mode fs.FileMode
}

// Relative returns a path at or below Root as one relative to it.
func Relative(name string) (string, error) {
	if name == Root {
		return ".", nil
	}
	relative, below := strings.CutPrefix(name, Root+"/")
	relative = strings.TrimSuffix(relative, "/")
	if !below || !fs.ValidPath(relative) || strings.Contains(relative, `\`) {
		return "", fmt.Errorf("%q must be a plain path below %s", name, Root)
	}
	return relative, nil
}

// Stage writes the payloads into dir, which stands for Root. No payload replaces another.
func Stage(dir string, payloads []Payload) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, payload := range payloads {
		if err := payload.stage(root); err != nil {
			return fmt.Errorf("place %s: %w", payload.Destination, err)
		}
	}
	return nil
}

func (p Payload) stage(root *os.Root) error {
	name, err := Relative(p.Destination)
	if err != nil {
		return err
	}
	if p.Source == "" {
		_, err := Create(root, name, cmp.Or(p.Mode, 0o644), strings.NewReader(string(p.Content)))
		return err
	}
	source, err := filepath.EvalSymlinks(p.Source)
	if err != nil {
		return err
	}
	return filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, _ := filepath.Rel(source, file) // WalkDir stays below source
		target := path.Join(name, filepath.ToSlash(relative))
		switch {
		case entry.IsDir():
			return root.MkdirAll(target, 0o755)
		case entry.Type() == fs.ModeSymlink: // stays a link, so that it brings in nothing from outside the folder
			link, err := os.Readlink(file)
			if err != nil {
				return err
			}
			return root.Symlink(link, target)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file", file)
		}
		_, err = copyFile(root, target, os.DirFS(filepath.Dir(file)), entry.Name(), math.MaxInt64)
		return err
	})
}

func copyFile(root *os.Root, target string, files fs.FS, name string, limit int64) (int64, error) {
	file, err := files.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if info.Size() > limit {
		return 0, fmt.Errorf("it is over the limit of %d MiB", MaxOutputBytes>>20)
	}
	return Create(root, target, 0o644|info.Mode()&0o111, io.LimitReader(file, limit))
}

// Create writes a new file below root, with the folders on the way to it, and returns its size.
func Create(root *os.Root, name string, mode fs.FileMode, content io.Reader) (int64, error) {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return 0, err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	return size, errors.Join(err, file.Close())
}
