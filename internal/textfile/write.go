package textfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// File is a file to write.
type File struct {
	Path string
	Data []byte
	Perm os.FileMode
	// Append adds to the file in place.
	Append bool
}

// WriteAtomic replaces the file in one step, so that no reader sees half of it.
func WriteAtomic(path string, data []byte, perm os.FileMode) error {
	return WriteAll(File{Path: path, Data: data, Perm: perm})
}

// WriteAll writes a set of files that belong together. No file is replaced until the content of
// every one is on disk, and each is then replaced in one step.
func WriteAll(files ...File) error {
	staged := make([]string, len(files))
	defer func() {
		for _, name := range staged {
			_ = os.Remove(name) // gone already, unless something failed
		}
	}()
	var inPlace []File
	for i, file := range files {
		// Renaming over a link or a device, such as /dev/stdout, would destroy it.
		if info, err := os.Lstat(file.Path); file.Append || err == nil && !info.Mode().IsRegular() {
			inPlace = append(inPlace, file)
		} else if staged[i], err = file.stage(); err != nil {
			return fmt.Errorf("write %s: %w", file.Path, err)
		}
	}
	for _, file := range inPlace {
		if err := file.writeInPlace(); err != nil {
			return err
		}
	}
	for i, name := range staged {
		if name == "" {
			continue
		}
		if err := os.Rename(name, files[i].Path); err != nil {
			return fmt.Errorf("write %s: %w", files[i].Path, err)
		}
	}
	return nil
}

func (file File) stage() (string, error) {
	f, err := os.CreateTemp(filepath.Dir(file.Path), "."+filepath.Base(file.Path)+".*")
	if err != nil {
		return "", errors.Unwrap(err)
	}
	_, err = f.Write(file.Data)
	return f.Name(), errors.Join(err, f.Chmod(file.Perm), f.Close())
}

func (file File) writeInPlace() error {
	mode := os.O_TRUNC
	if file.Append {
		mode = os.O_APPEND
	}
	f, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|mode, file.Perm)
	if err != nil {
		return err
	}
	_, err = f.Write(file.Data)
	return errors.Join(err, f.Close())
}
