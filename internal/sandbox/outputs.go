package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// MaxOutputBytes bounds what one Output brings back to the host.
const MaxOutputBytes = 256 << 20

// Output is a file or folder that is fetched after the command.
type Output struct {
	// Source is a path below Root.
	Source string
	// Destination is a path on the host that does not exist yet.
	Destination string
	Optional    bool
}

// Collect copies the outputs from files, which stands for Root and must implement fs.ReadLinkFS.
// It follows no link and overwrites nothing.
func Collect(files fs.FS, outputs []Output) error {
	var errs []error
	for _, output := range outputs {
		if err := output.collect(files); err != nil {
			errs = append(errs, fmt.Errorf("fetch %s: %w", output.Source, err))
		}
	}
	return errors.Join(errs...)
}

func (o Output) collect(files fs.FS) error {
	name, err := Relative(o.Source)
	if err != nil {
		return err
	}
	if err := checkNoLinks(files, name); errors.Is(err, fs.ErrNotExist) {
		if o.Optional {
			return nil
		}
		return errors.New("the command did not write it")
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(o.Destination), 0o755); err != nil {
		return err
	}
	host, err := os.OpenRoot(filepath.Dir(o.Destination))
	if err != nil {
		return err
	}
	defer host.Close()
	left := int64(MaxOutputBytes)
	return fs.WalkDir(files, name, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, _ := filepath.Rel(name, file) // WalkDir stays below name
		target := path.Join(filepath.Base(o.Destination), filepath.ToSlash(relative))
		if entry.IsDir() {
			return host.Mkdir(target, 0o755)
		} else if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path.Join(Root, file))
		}
		size, err := copyFile(host, target, files, file, left)
		left -= size
		return err
	})
}

func checkNoLinks(files fs.FS, name string) error {
	for ; name != "."; name = path.Dir(name) {
		info, err := fs.Lstat(files, name)
		if err != nil {
			return err
		}
		if info.Mode().Type() == fs.ModeSymlink {
			return fmt.Errorf("%s is a link", path.Join(Root, name))
		}
	}
	return nil
}
